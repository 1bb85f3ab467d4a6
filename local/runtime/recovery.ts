/**
 * On AWS nobody can tell a dead Lambda from a slow one, so the engine waits until each lease, send
 * and owed effect is too old to belong to a live one. Here the last runtime's are known to be dead,
 * so this makes them that old at once, and the tick then repairs them as it always does.
 */
import type { Desk, Place, StageRun } from '../../core/records.ts';
import { SETTLING_MS } from '../../core/rules/attempt.ts';
import { decodeRecord, encode, identify, type Kind } from '../../functions/adapters/layout.ts';
import type { Table } from '../../functions/adapters/table.ts';
import { REPLAY_AFTER_MS } from '../../functions/ledger.ts';

function expired(kind: Kind, value: unknown, until: number): unknown {
  const ended = <T extends { until: number }>(intent: T | undefined) =>
    intent && { ...intent, until: Math.min(intent.until, until) };
  if (kind === 'desk') return { ...(value as Desk), holder: undefined };
  if (kind === 'place') return { ...(value as Place), launch: ended((value as Place).launch) };
  const { attempt } = value as StageRun;
  if (kind !== 'stage' || !attempt) return value;
  return { ...(value as StageRun), attempt: { ...attempt, send: ended(attempt.send) } };
}

/** Real EMR may still be taking in an add, so only the local one's listings need no time to settle. */
export async function expireTheDead(table: Table, now: number, emr: boolean): Promise<void> {
  for (const item of await table.getMany(await table.due(Number.MAX_SAFE_INTEGER))) {
    if (item?.due === undefined) continue;
    const { value, outbox } = decodeRecord(item);
    const body = {
      value: expired(identify(item).kind, value, emr ? now : now - SETTLING_MS),
      outbox: outbox.map((owed) => ({ ...owed, at: Math.min(owed.at, now - REPLAY_AFTER_MS) })),
    };
    const due = outbox.length > 0 ? Math.min(item.due, now) : item.due;
    await table.put({ ...item, ...encode(item, body, item.rev), due });
  }
}
