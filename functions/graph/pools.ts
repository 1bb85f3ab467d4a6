/** A pool caps how many stage runs are live. A slot goes with its ticket, however the holder ends. */
import type { Effect } from '../../core/rules/effects.ts';
import { queueName } from '../../core/rules/queues.ts';
import { begin } from '../../core/rules/stage.ts';
import { entriesOf } from '../desks/desk.ts';
import type { Session } from '../session.ts';

type Slot = Effect & { type: 'grantSlot' | 'freeSlot' };

/** A deploy resizes a pool at once. One that it removed keeps the size that its waiters pinned. */
async function sizeOf(session: Session, name: string, pinned: string | undefined): Promise<number> {
  const current = await session.store.current();
  const size = current?.pools.find((pool) => pool.name === name)?.size;
  if (size !== undefined || !pinned) return size ?? 1;
  return (
    (await session.store.deployment(pinned)).pools.find((pool) => pool.name === name)?.size ?? 1
  );
}

export async function fillPool(session: Session, { pool: name }: { pool: string }): Promise<void> {
  const queue = queueName('pool', name);
  const [head] = await entriesOf(session, queue, 1);
  if (!head) return;
  const size = await sizeOf(session, name, head.stage.source?.plan);
  if (((await session.read('pool', name))?.holders.length ?? 0) >= size) return;
  // Holders that have yet to hear of their slot are still in the queue.
  const pointers = await session.store.queue(queue, size);
  await session.upsert('pool', name, (pool = { holders: [] }, { owe }) => {
    const held = new Set(pool.holders.map(({ ticket }) => ticket));
    const granted = pointers
      .flatMap(({ stage, ticket }) => (ticket && !held.has(ticket) ? [{ stage, ticket }] : []))
      .slice(0, Math.max(0, size - held.size));
    for (const { stage, ticket } of granted)
      owe({ type: 'grantSlot', pool: name, key: stage, ticket });
    return granted.length > 0 ? { holders: [...pool.holders, ...granted] } : pool;
  });
}

export async function grantSlot(session: Session, slot: Slot): Promise<void> {
  const stage = await session.change('stage', slot.key, (known, edit) =>
    known.ticket === slot.ticket && !known.execution ? begin(known, edit) : known,
  );
  if (stage?.ticket !== slot.ticket) await freeSlot(session, slot);
}

export async function freeSlot(session: Session, { pool: name, ticket }: Slot): Promise<void> {
  await session.change('pool', name, (pool, { owe }) => {
    const holders = pool.holders.filter((holder) => holder.ticket !== ticket);
    if (holders.length === pool.holders.length) return pool;
    owe({ type: 'fillPool', pool: name });
    return { holders };
  });
}
