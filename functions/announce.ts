import pMap from 'p-map';
import { chunks } from '../core/chunks.ts';
import { EVENT_SOURCE, type StepwellEvent } from '../core/events.ts';
import type { Debt } from './ledger.ts';
import type { Session } from './session.ts';

const ENTRIES_PER_CALL = 10;
/** Events are sent after all else, and a slow bus gets no more of an invocation than this. */
const PATIENCE_MS = 2000;

/** An event that is not accepted stays owed, and the tick sends it again under the same key. */
export async function announce(session: Session, debts: Debt[]): Promise<void> {
  const { bus, clock, settings } = session.ports;
  const entries = debts.flatMap((debt) => {
    if (debt.effect.type !== 'announce') return [];
    const event: StepwellEvent = {
      version: 1,
      key: debt.id,
      deployment: settings.namespace,
      at: new Date(debt.at).toISOString(),
      ...debt.effect.change,
    };
    const entry = {
      EventBusName: settings.eventBus,
      Source: EVENT_SOURCE,
      DetailType: event.type,
      Detail: JSON.stringify(event),
    };
    return [{ debt, entry }];
  });

  let failing = false;
  const send = async (batch: typeof entries) => {
    if (failing) return;
    try {
      const input = { Entries: batch.map(({ entry }) => entry) };
      const reply = await bus.putEvents(input, { abortSignal: clock.timeout(PATIENCE_MS) });
      for (const [position, { debt }] of batch.entries()) {
        if (!reply.Entries?.[position]?.ErrorCode) session.markPaid(debt);
      }
    } catch (error) {
      failing = true;
      session.warn('announce', error);
    }
  };
  await pMap(chunks(entries, ENTRIES_PER_CALL), send, { concurrency: 8 });
}
