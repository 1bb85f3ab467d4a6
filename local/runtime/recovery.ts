/**
 * On AWS nobody can tell a dead Lambda from a slow one, so the engine leaves a lease or an owed
 * effect alone until it is too old to belong to a live one. Here the last runtime's are known to be
 * dead, so this makes them that old at once, and the tick then repairs them as it always does.
 * An unclear add or launch keeps its full wait, on which the promise of one copy rests.
 */
import type { Desk } from '../../core/records.ts';
import { decodeRecord, encode, identify } from '../../functions/adapters/layout.ts';
import type { Table } from '../../functions/adapters/table.ts';
import { REPLAY_AFTER_MS } from '../../functions/ledger.ts';

export async function expireTheDead(table: Table, now: number): Promise<void> {
  for (const item of await table.getMany(await table.due(Number.MAX_SAFE_INTEGER))) {
    if (item?.due === undefined) continue;
    const { value, outbox } = decodeRecord(item);
    const body = {
      value: identify(item).kind === 'desk' ? { ...(value as Desk), holder: undefined } : value,
      outbox: outbox.map((owed) => ({ ...owed, at: Math.min(owed.at, now - REPLAY_AFTER_MS) })),
    };
    const due = outbox.length > 0 ? Math.min(item.due, now) : item.due;
    await table.put({ ...item, ...encode(item, body, item.rev), due });
  }
}
