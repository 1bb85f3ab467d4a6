import type { Turn, UnitReply } from '../../core/messages.ts';
import { arrive, nextFor, nudge } from '../../core/rules/attempt.ts';
import { pointersOf, queueName, waitsIn } from '../../core/rules/queues.ts';
import { CALL_MS } from '../budget.ts';
import { AddDesk } from '../desks/adding.ts';
import { withLease } from '../desks/desk.ts';
import { DESK_PERFORMERS } from '../desks/performers.ts';
import type { Ports } from '../ports.ts';
import { OutOfTime, type Session } from '../session.ts';
import { handlerOf } from './handler.ts';

/** Sees that this stage's step is added: by this call, with its neighbours', or by the lease holder. */
async function addStep(session: Session, { stage: key, execution }: Turn): Promise<UnitReply> {
  session.self = key;
  const reply: UnitReply = { stage: key, execution, next: 'poll' };
  const stage = await session.read('stage', key);
  const place = stage?.terms?.place ?? '';
  const desk = queueName('add', place);
  const isWaiting = () => {
    const latest = session.last('stage', key);
    return waitsIn(desk, latest) && nextFor(latest, execution, session.now) !== 'decide';
  };
  if (!isWaiting()) return reply;
  if (stage?.nudged) await session.change('stage', key, (known) => arrive(known, execution));

  try {
    await withLease(session, desk, execution, async (notes) => {
      const adding = new AddDesk(session, place, notes);
      while (isWaiting()) {
        if (session.remainingMs < CALL_MS) throw new OutOfTime('This stage is still waiting.');
        const more = await adding.round();
        await session.settle();
        if (notes.full) return;
        if (isWaiting()) await session.read('stage', key);
        // Whoever queued this attempt has yet to file it, or died first.
        if (!more)
          for (const pointer of pointersOf(session.last('stage', key)))
            await DESK_PERFORMERS.enqueue(session, { type: 'enqueue', pointer });
      }
    });
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    await session.pause();
    await session.change('stage', key, nudge);
  }
  return reply;
}

export const makeAddStep = (ports: Ports) => handlerOf(ports, DESK_PERFORMERS, addStep);
