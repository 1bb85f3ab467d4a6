/**
 * A desk serves one queue of one cluster. Whichever stage holds its lease works for all, and the
 * others sleep. Nobody is stranded, because a newcomer enqueues and then reads the lease, while
 * the holder releases the lease and then reads the queue.
 */
import { engineOf } from '../../core/names.ts';
import type { Desk, StageRun } from '../../core/records.ts';
import { nudge } from '../../core/rules/attempt.ts';
import type { Effect } from '../../core/rules/effects.ts';
import {
  isCurrent,
  type Pointer,
  parseQueue,
  queueName,
  waitsIn,
} from '../../core/rules/queues.ts';
import { KEYS } from '../adapters/layout.ts';
import { forAll, type Session } from '../session.ts';

export interface Entry {
  pointer: Pointer;
  stage: StageRun;
}

/** The head of a queue with its stage runs, dropping stale pointers on the way. */
export async function entriesOf(session: Session, queue: string, limit?: number): Promise<Entry[]> {
  for (;;) {
    const pointers = await session.store.queue(queue, limit);
    const stages = await session.readMany(
      'stage',
      pointers.map(({ stage }) => stage),
    );
    const entries: Entry[] = [];
    const stale: Pointer[] = [];
    for (const [position, pointer] of pointers.entries()) {
      const stage = stages[position];
      if (isCurrent(pointer, stage)) entries.push({ pointer, stage });
      else stale.push(pointer);
    }
    await forAll(stale, (pointer) => session.ports.table.delete(KEYS.pointer(pointer)));
    if (entries.length > 0 || stale.length === 0) return entries;
  }
}

export const eventsArrive = async (session: Session, host: string): Promise<boolean> =>
  (await session.read('signal', engineOf(host)))?.arriving ?? false;

/** Where events arrive, a read desk has only the urgent steps to poll. */
export async function queueOf(session: Session, desk: string): Promise<string> {
  const { kind, target } = parseQueue(desk);
  return kind === 'read' && (await eventsArrive(session, target))
    ? queueName('urgent', target)
    : desk;
}

export const isHeld = (desk: Desk | undefined, now: number): boolean =>
  (desk?.holder?.until ?? 0) > now;

/** Wakes the stage at the head of the queue, unless this invocation's own stage is coming. */
export async function summon(session: Session, desk: string): Promise<void> {
  const queue = await queueOf(session, desk);
  if (session.self && waitsIn(queue, session.last('stage', session.self))) return;
  const [head] = await entriesOf(session, queue, 1);
  if (head && !head.stage.nudged) await session.change('stage', head.stage.key, nudge);
}

export async function attend(
  session: Session,
  { desk: id, how }: Effect & { type: 'attend' },
): Promise<void> {
  let desk = await session.read('desk', id);
  if (how === 'roomFreed' && !desk?.full) return;
  if (desk?.state !== 'open') {
    desk = await session.upsert(
      'desk',
      id,
      (known): Desk => (known?.state === 'open' ? known : { ...known, state: 'open' }),
    );
  }
  if (how !== 'open' && !isHeld(desk, session.now)) await summon(session, id);
}

/** What a holder leaves for the next one. */
export type Notes = Pick<Desk, 'full' | 'batch' | 'sweptAt' | 'rest'>;

/** Does `work` if the lease can be had. It lasts as long as the invocation can. */
export async function withLease(
  session: Session,
  id: string,
  execution: string,
  work: (notes: Notes) => Promise<void>,
): Promise<boolean> {
  const holder = { execution, until: session.deadline };
  const isOthers = (desk: Desk | undefined) =>
    isHeld(desk, session.now) && desk?.holder?.execution !== execution;
  // A failed condition costs a write, so thousands of losers only read.
  if (isOthers(await session.read('desk', id))) return false;
  const desk = await session.upsert(
    'desk',
    id,
    (known): Desk => (known && isOthers(known) ? known : { ...known, state: 'open', holder }),
  );
  if (desk.holder?.execution !== execution) return false;

  const { batch, sweptAt, rest } = desk;
  const notes: Notes = { full: undefined, batch, sweptAt, rest };
  try {
    await work(notes);
  } finally {
    await session.change('desk', id, (known) =>
      known.holder?.execution === execution ? { ...known, ...notes, holder: undefined } : known,
    );
    if (!notes.full) await summon(session, id);
  }
  return true;
}

/** The tick's look at a desk. */
export async function patrolDesk(session: Session, id: string): Promise<void> {
  const desk = await session.read('desk', id);
  if (!desk || isHeld(desk, session.now)) return;
  const waiting = (await entriesOf(session, id, 1)).length > 0;
  const state = waiting ? 'open' : desk.state === 'open' ? 'idle' : 'closed';
  if (state !== desk.state)
    await session.change('desk', id, (known) => (known === desk ? { ...known, state } : known));
  if (waiting) await summon(session, id);
}
