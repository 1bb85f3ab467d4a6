import type { PollInput, Turn, UnitReply } from '../../core/messages.ts';
import type { StageRun } from '../../core/records.ts';
import { arrive, elapse, fallAsleep, nextFor, timeoutAt } from '../../core/rules/attempt.ts';
import { SECOND } from '../../core/rules/effects.ts';
import { queueName, waitsIn } from '../../core/rules/queues.ts';
import { CALL_MS } from '../budget.ts';
import { type Notes, queueOf, withLease } from '../desks/desk.ts';
import { DESK_PERFORMERS } from '../desks/performers.ts';
import { cancelRound, pollRound } from '../desks/reading.ts';
import type { Ports } from '../ports.ts';
import { OutOfTime, type Session } from '../session.ts';
import { handlerOf } from './handler.ts';

/** While it polls, a stage looks at its own record at least this often, to hear of a cancel. */
const LONGEST_NAP_MS = 5 * SECOND;

/** Follows the step that the table names. Nothing here can add one. */
class Poller {
  readonly #session: Session;
  readonly #turn: Turn;

  constructor(session: Session, turn: Turn) {
    this.#session = session;
    this.#turn = turn;
  }

  async run(): Promise<UnitReply['next']> {
    const session = this.#session;
    const { execution } = this.#turn;
    for (;;) {
      const stage = await this.#look();
      const host = stage?.attempt?.stepId && stage.attempt.host;
      if (!host || this.#next() === 'decide') return this.#next();

      const cancels = queueName('cancel', host);
      if (waitsIn(cancels, stage)) {
        await withLease(session, cancels, execution, async () => {
          while (waitsIn(cancels, this.#own()) && (await cancelRound(session, host)));
        });
      }
      const reads = queueName('read', host);
      const mustRead = waitsIn(await queueOf(session, reads), this.#own());
      if (
        mustRead &&
        (await withLease(session, reads, execution, (notes) => this.#poll(host, notes)))
      )
        continue;
      if (this.#next() !== 'poll') return this.#next();
      await this.#nap(SECOND);
    }
  }

  /** Polls for all of the cluster's steps until its own has ended, or needs something else. */
  async #poll(host: string, notes: Notes): Promise<void> {
    const session = this.#session;
    const cancelBefore = this.#own()?.attempt?.cancel;
    for (;;) {
      const waitMs = await pollRound(session, host, notes);
      if (this.#next() === 'decide') return;
      await this.#nap(waitMs ?? SECOND);
      const stage = await this.#look();
      const cancelled =
        waitsIn(queueName('cancel', host), stage) && stage?.attempt?.cancel !== cancelBefore;
      if (waitMs === undefined || cancelled || this.#next() === 'decide') return;
    }
  }

  async #look(): Promise<StageRun | undefined> {
    const session = this.#session;
    const { stage: key, execution } = this.#turn;
    const awake = (stage: StageRun, now: number) =>
      stage.attempt?.stepId ? elapse(arrive(stage, execution), now) : stage;
    const stage = await session.read('stage', key);
    if (!stage || awake(stage, session.now) === stage) return stage;
    await session.change('stage', key, (known, { now }) => awake(known, now));
    await session.settle();
    return this.#own();
  }

  async #nap(wantedMs: number): Promise<void> {
    const session = this.#session;
    if (session.remainingMs < CALL_MS + LONGEST_NAP_MS)
      throw new OutOfTime('The step is still running.');
    const stage = this.#own();
    const ms = Math.min(
      wantedMs,
      LONGEST_NAP_MS,
      ((stage && timeoutAt(stage)) ?? Infinity) - session.now,
    );
    if (ms > 0) await session.ports.clock.sleep(Math.ceil(ms));
  }

  #own = () => this.#session.last('stage', this.#turn.stage);
  #next = () => nextFor(this.#own(), this.#turn.execution, this.#session.now);
}

async function pollStep(
  session: Session,
  { stage: key, execution, token }: PollInput,
): Promise<UnitReply> {
  session.self = key;
  const reply = (next: UnitReply['next']) => ({ stage: key, execution, next });
  if (token) {
    const stage = await session.change('stage', key, (known) =>
      fallAsleep(known, execution, token),
    );
    if (stage?.execution?.name !== execution)
      await DESK_PERFORMERS.wake(session, { type: 'wake', token, reply: reply('decide') });
    return reply('sleep');
  }
  try {
    return reply(await new Poller(session, { stage: key, execution }).run());
  } catch (error) {
    if (!(error instanceof OutOfTime)) throw error;
    await session.pause();
    return reply('poll');
  }
}

export const makePollStep = (ports: Ports) => handlerOf(ports, DESK_PERFORMERS, pollStep);
