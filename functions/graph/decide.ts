/** The Stage machine's question, each time it leaves the unit: what now? */
import { stageOf } from '../../core/graph.ts';
import type { CoordinatorInput, DecideReply } from '../../core/messages.ts';
import type { StageRun } from '../../core/records.ts';
import { isWornOut, nudge } from '../../core/rules/attempt.ts';
import { SECOND } from '../../core/rules/effects.ts';
import { forgetHost } from '../../core/rules/place.ts';
import { handOver, nextAttempt } from '../../core/rules/stage.ts';
import { type Finding, judge } from '../../core/rules/verdict.ts';
import { explain, readWarning } from '../guard/evidence.ts';
import type { Session } from '../session.ts';

/** A Wait state cannot be woken, so a long backoff is taken in parts. */
const LONGEST_WAIT_SECONDS = 120;

async function investigate(session: Session, { attempt, terms }: StageRun): Promise<Finding> {
  const { ports } = session;
  const outcome = attempt?.purpose === 'work' ? attempt.outcome : undefined;
  const where = {
    storage: terms?.guarded ? ports.settings.storage : undefined,
    marker: attempt?.marker ?? '',
  };
  if (outcome?.kind === 'completed')
    return { confirmed: true, warning: await readWarning(ports, where) };
  if (outcome?.kind === 'failed')
    return explain(ports, { ...where, details: outcome.details, logFile: outcome.logFile });
  if (outcome?.kind === 'cancelled' && attempt?.startedAt !== undefined)
    return explain(ports, { ...where, details: outcome.details });
  return { confirmed: false };
}

async function conclude(session: Session, stage: StageRun): Promise<StageRun | undefined> {
  const { attempt, source, terms } = stage;
  if (!attempt?.outcome || !source || !terms) return stage;
  const { host } = attempt;
  if (attempt.outcome.kind === 'hostLost' && host && terms.replaceable) {
    await session.change('place', terms.place, (place) => forgetHost(place, host));
  }
  const [plan, finding] = await Promise.all([
    session.store.deployment(source.plan),
    investigate(session, stage),
  ]);
  return session.change('stage', stage.key, (known, edit) =>
    judge(known, attempt.marker, stageOf(plan, stage.name), finding, edit),
  );
}

export async function decide(
  session: Session,
  { turn }: CoordinatorInput & { op: 'decide' },
): Promise<DecideReply> {
  const { stage: key, execution, fault } = turn;
  const reply = (next: DecideReply['next'], seconds = 0) => ({
    stage: key,
    execution,
    next,
    seconds,
  });
  const isOurs = (stage: StageRun | undefined): stage is StageRun =>
    stage?.execution?.name === execution;

  let stage = await session.read('stage', key);
  if (!isOurs(stage)) {
    // This may be a retry of a call that decided and then died.
    session.assume('stage', key, ({ effect }) => effect.type !== 'announce');
    return reply('done');
  }
  const unfinished = stage.attempt && !stage.attempt.outcome;
  stage = await conclude(session, stage);
  if (isOurs(stage) && isWornOut(stage, session.now)) {
    await session.change('stage', key, (known, edit) =>
      isOurs(known) ? handOver(known, edit) : known,
    );
    return reply('done');
  }
  if (isOurs(stage) && stage.retryAt !== undefined) {
    const seconds = Math.ceil((stage.retryAt - session.now) / SECOND);
    if (seconds > 0) return reply('wait', Math.min(seconds, LONGEST_WAIT_SECONDS));
    stage = await session.change('stage', key, (known, edit) =>
      isOurs(known) && known.retryAt !== undefined ? nextAttempt(known, 'work', edit) : known,
    );
  }
  if (!isOurs(stage)) return reply('done');
  if (!fault || !unfinished) return reply('unit');

  // A fault of ours or of AWS's is waited out. It uses no attempt and fails nothing.
  session.ports.log({
    level: 'warn',
    what: 'unit',
    stage: stage.id,
    error: fault.Error,
    cause: fault.Cause?.slice(0, 500),
  });
  stage = await session.change('stage', key, (known) => noteFault(known, execution, fault));
  return reply('wait', Math.min(2 ** ((stage?.execution?.faults ?? 1) - 1), 60));
}

function noteFault(stage: StageRun, execution: string, fault: { Error?: string }): StageRun {
  if (stage.execution?.name !== execution) return stage;
  const faults = stage.execution.faults + 1;
  const warning =
    faults > 5
      ? `Stepwell keeps meeting ${fault.Error}, and keeps trying. See its functions' logs.`
      : stage.warning;
  return nudge({ ...stage, warning, execution: { ...stage.execution, faults } });
}
