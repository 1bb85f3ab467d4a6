/** A stage run's way from waiting to its end. */
import { jobOfRun, markerOf, stageExecutionName } from '../names.ts';
import type { Abort, Attempt, StageEnd, StageRun, Terms } from '../records.ts';
import type { Edit } from './effects.ts';

/** A fresh generation. What outlives generations is the history and the last intact success. */
export function waiting(
  stage: Pick<StageRun, 'key' | 'id' | 'name'> & Partial<StageRun>,
  members: StageRun['members'],
): StageRun {
  return {
    key: stage.key,
    id: stage.id,
    name: stage.name,
    generation: (stage.generation ?? 0) + 1,
    state: 'waiting',
    members: members.map((member) => ({ ...member, cursor: 0 })),
    sequence: stage.sequence ?? 0,
    success: stage.success,
    succeededIn: stage.succeededIn,
    sleeper: stage.sleeper,
    attempts: 0,
    losses: 0,
    falseStarts: 0,
    queuedMs: 0,
    runningMs: 0,
  };
}

/** Strictly after every member's start, whatever the skew between the Lambdas' clocks. */
const afterMembers = (stage: StageRun, now: number) =>
  stage.members.reduce((latest, member) => Math.max(latest, member.since + 1), now);

/** `judgedAt` is from before its parents were read, so it never claims newer ones than it had. */
export function makeReady(
  stage: StageRun,
  source: StageRun['source'],
  terms: Terms,
  judgedAt: number,
  edit: Edit,
): StageRun {
  const ready: StageRun = {
    ...stage,
    state: 'queued',
    source,
    terms,
    lost: undefined,
    readyAt: afterMembers(stage, judgedAt),
  };
  return terms.pool ? { ...ready, ticket: edit.id } : begin(ready, edit);
}

export const begin = (stage: StageRun, edit: Edit): StageRun =>
  nextAttempt(handOver(stage, edit), 'work', edit);

/** The new name fences the execution before it: that one's next call is told to end. */
export const handOver = (stage: StageRun, { now, id }: Edit): StageRun => ({
  ...stage,
  execution: { name: stageExecutionName(stage, id), since: now, faults: 0 },
});

export function nextAttempt(
  stage: StageRun,
  purpose: Attempt['purpose'],
  { now, id }: Edit,
): StageRun {
  const sequence = stage.sequence + 1;
  return {
    ...stage,
    state: purpose === 'work' ? 'queued' : 'stopping',
    sequence,
    retryAt: undefined,
    attempt: {
      sequence,
      generation: stage.generation,
      number: stage.attempts + (purpose === 'work' ? 1 : 0),
      purpose,
      marker: markerOf(stage.key, id),
      queuedAt: now,
    },
  };
}

/** Asks for the step to stop. The stage run ends only once the step is known to have ended. */
export function requestStop(
  stage: StageRun,
  stop: NonNullable<StageRun['stop']>,
  edit: Edit,
): StageRun {
  if (stage.verdict) return stage;
  const stopping: StageRun = { ...stage, state: 'stopping', stop: stage.stop ?? stop };
  if (stage.attempt) return obeyStop(stopping, edit.now);
  // Between attempts its execution is in a Wait state, so a clean-up needs a new one.
  return conclude(stage.unswept ? handOver(stopping, edit) : stopping, stop, edit);
}

/** An attempt that is being sent is left to settle first, or its step could appear afterwards. */
export function obeyStop(stage: StageRun, now: number): StageRun {
  const { attempt } = stage;
  if (!stage.stop || attempt?.purpose !== 'work' || attempt.outcome || attempt.cancel) return stage;
  if (attempt.stepId) {
    return { ...stage, attempt: { ...attempt, cancel: { why: 'stop', since: now, tries: 0 } } };
  }
  if (attempt.send) return stage;
  return { ...stage, attempt: { ...attempt, outcome: { kind: 'withdrawn', at: now } } };
}

/** Ends without success, after a clean-up step if applications may have been left running. */
export function conclude(
  stage: StageRun,
  verdict: NonNullable<StageRun['stop']>,
  edit: Edit,
): StageRun {
  if (!stage.unswept) return finish(stage, verdict.end, verdict.reason, edit);
  return nextAttempt({ ...stage, verdict: { ...verdict, cleanups: 1 } }, 'cleanup', edit);
}

export function succeed(stage: StageRun, host: string | undefined, edit: Edit): StageRun {
  const jobs = [...new Set(stage.members.map((member) => jobOfRun(member.run)))];
  const ended = finish({ ...stage, cause: undefined, losses: 0 }, 'succeeded', undefined, edit);
  const success = {
    generation: stage.generation,
    attempts: stage.attempts,
    readyAt: stage.readyAt ?? edit.now,
    at: ended.endedAt ?? edit.now,
    digest: stage.terms?.digest ?? '',
    host,
    jobs,
  };
  return { ...ended, success, succeededIn: stage.generation };
}

export const abortOf = ({ name, key, generation, attempts, reason, cause }: StageRun): Abort => ({
  stage: name,
  key,
  generation,
  attempts,
  reason: reason ?? '',
  cause,
});

export function finish(
  stage: StageRun,
  end: StageEnd,
  reason: string | undefined,
  edit: Edit,
): StageRun {
  const { name, attempts } = stage;
  // A run that joined while the step was being stopped still wants its result.
  const staying = end === 'cancelled' ? stage.members.filter((member) => !member.left) : [];
  const told = stage.members.filter((member) => !staying.includes(member));
  if (told.length > 0) {
    edit.owe({
      type: 'tell',
      stage: name,
      runs: told.map(({ run, epoch }) => ({ run, epoch })),
      succeeded: end === 'succeeded',
      abort: end === 'aborted' ? abortOf({ ...stage, reason }) : undefined,
    });
  }
  if (staying.length > 0) return recheck(waiting(stage, staying), edit);
  const neverStarted = end === 'cancelled' && attempts === 0;
  return {
    ...idle(stage),
    state: neverStarted ? 'skipped' : end,
    reason: neverStarted ? undefined : reason,
    members: [],
    endedAt: afterMembers(stage, edit.now),
  };
}

/** Gives up its execution, its attempt and its slot. */
export const idle = (stage: StageRun): StageRun => ({
  ...stage,
  attempt: undefined,
  execution: undefined,
  ticket: undefined,
  nudged: undefined,
  stop: undefined,
  verdict: undefined,
  retryAt: undefined,
});

export function recheck(stage: StageRun, edit: Edit): StageRun {
  for (const { run, epoch } of stage.members)
    edit.owe({ type: 'check', stage: stage.name, key: stage.key, run, epoch });
  return stage;
}
