/** A backfill lives in its job's lane, so it outlasts the terminal and takes turns with the schedule. */
import type { Command } from '../messages.ts';
import type { JobPlan, RunSpec, SchedulePlan } from '../plan.ts';
import type { Backfill, Deployment, Lane } from '../records.ts';
import { Refusal } from '../refusal.ts';
import { runSpecAt } from '../request.ts';
import { nextLogicalTime } from '../schedule/times.ts';
import type { Edit } from './effects.ts';
import type { LaneFacts } from './lane.ts';

/** Over five years of hourly runs. */
export const BACKFILL_LIMIT = 50_000;
export const MAX_CONCURRENCY = 256;
/** For a job whose runs may overlap, when no concurrency is given. */
const OVERLAPPING = 16;
/** Each look at the lane considers this many times, and looks again if it used them all. */
const STRIDE = 8;

const isLive = (backfill: Backfill | undefined): backfill is Backfill =>
  backfill?.state === 'running' || backfill?.state === 'stopping';

function timesFrom(schedule: SchedulePlan, start: number, end: number, most: number): number[] {
  const times: number[] = [];
  let time = nextLogicalTime(schedule, start - 1);
  for (
    ;
    time !== undefined && time <= end && times.length < most;
    time = nextLogicalTime(schedule, time)
  )
    times.push(time);
  return times;
}

/** The logical times from `start` to `end`, both included. */
export function backfillTimes(schedule: SchedulePlan, start: number, end: number): number[] {
  const times = timesFrom(schedule, start, end, BACKFILL_LIMIT + 1);
  if (times.length > BACKFILL_LIMIT)
    throw new Refusal(`A backfill holds at most ${BACKFILL_LIMIT} runs. Give a shorter range.`);
  return times;
}

export function newBackfill(
  plan: Deployment,
  job: JobPlan,
  command: Command & { op: 'backfill' },
  id: string,
): Backfill {
  const { start, end, concurrency } = command;
  if (!job.schedule)
    throw new Refusal(`${job.name} has no schedule, so it has no times to backfill.`);
  if (
    concurrency !== undefined &&
    !(Number.isInteger(concurrency) && concurrency >= 1 && concurrency <= MAX_CONCURRENCY)
  ) {
    throw new Refusal(`The concurrency must be a whole number from 1 to ${MAX_CONCURRENCY}.`);
  }
  const times = backfillTimes(job.schedule, start, end);
  const [next] = times;
  if (next === undefined) throw new Refusal(`${job.name} has no logical time in that range.`);
  const { given } = runSpecAt(plan, job.name, next, command.params);
  const counts = { succeeded: 0, failed: 0, cancelled: 0, leftOut: 0 };
  return {
    id,
    state: 'running',
    start,
    end,
    next,
    given,
    concurrency,
    active: [],
    total: times.length,
    counts,
  };
}

export function beginBackfill(lane: Lane, backfill: Backfill): Lane {
  if (lane.backfill?.id === backfill.id) return lane;
  if (isLive(lane.backfill))
    throw new Refusal(
      `${lane.job} is already being backfilled. Cancel that backfill, or let it end.`,
    );
  return { ...lane, backfill };
}

export function cancelBackfill(lane: Lane): Lane {
  const { backfill } = lane;
  if (!isLive(backfill)) throw new Refusal(`${lane.job} is not being backfilled.`);
  const reason = backfill.reason ?? 'Its backfill was cancelled.';
  return { ...lane, backfill: { ...backfill, state: 'stopping', next: undefined, reason } };
}

/** The next runs that it may start. Empty if they cannot be made, which `advanceBackfill` reports. */
export function upcomingRuns(
  plan: Deployment,
  job: JobPlan | undefined,
  backfill: Backfill | undefined,
): RunSpec[] {
  if (!job?.schedule || backfill?.next === undefined) return [];
  try {
    return timesFrom(job.schedule, backfill.next, backfill.end, STRIDE).map((time) =>
      runSpecAt(plan, job.name, time, backfill.given),
    );
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

export function advanceBackfill(
  lane: Lane,
  job: JobPlan | undefined,
  facts: LaneFacts,
  isOver: (id: string) => boolean,
  edit: Edit,
): Lane {
  if (!isLive(lane.backfill)) return lane;
  const backfill = { ...lane.backfill, counts: { ...lane.backfill.counts } };
  const cutShort = (reason: string) => Object.assign(backfill, { next: undefined, reason });
  for (const id of backfill.active.filter(isOver)) {
    const state = facts.run(id)?.state;
    backfill.counts[state === 'succeeded' || state === 'failed' ? state : 'cancelled']++;
    if (state !== 'succeeded' && job?.dependsOnPast && backfill.next !== undefined) {
      cutShort(`${id} did not succeed, and later runs depend on it.`);
    }
  }
  backfill.active = backfill.active.filter((id) => !isOver(id));
  if (backfill.next !== undefined && facts.retired) cutShort('The stack was destroyed.');
  if (backfill.next !== undefined && facts.upcoming.length === 0) {
    cutShort('A deploy changed the job, and the rest of its runs can no longer be made.');
  }

  // Asked at every look, since a run's start may have been on its way at the last one.
  for (const run of backfill.state === 'stopping' ? backfill.active : []) {
    const state = facts.run(run)?.state;
    if (state === 'running' || state === 'queued')
      edit.owe({ type: 'cancelRun', run, reason: backfill.reason ?? '' });
  }

  const after = { ...lane, active: [...lane.active], backfill };
  if (job?.schedule && backfill.next !== undefined)
    startRuns(after, job, job.schedule, facts, edit);
  if (backfill.next === undefined && backfill.active.length === 0) {
    backfill.state = backfill.reason ? 'cancelled' : 'finished';
  }
  return after;
}

function startRuns(
  lane: Lane & { backfill: Backfill },
  job: JobPlan,
  schedule: SchedulePlan,
  facts: LaneFacts,
  edit: Edit,
): void {
  const { backfill } = lane;
  const hasRoom = () => {
    if (job.dependsOnPast) return lane.active.length === 0;
    if (backfill.concurrency !== undefined) return backfill.active.length < backfill.concurrency;
    return job.overlap === 'allow'
      ? backfill.active.length < OVERLAPPING
      : lane.active.length === 0;
  };
  for (const spec of facts.upcoming) {
    if (facts.run(spec.id)?.state === 'succeeded') backfill.counts.leftOut++;
    else if (!hasRoom()) return;
    else {
      edit.owe({
        type: 'startRun',
        spec,
        plan: facts.plan.hash,
        trigger: 'backfill',
        at: edit.now,
      });
      backfill.active.push(spec.id);
      if (!lane.active.includes(spec.id)) lane.active.push(spec.id);
      lane.latest = spec.id;
    }
    const next = nextLogicalTime(schedule, Date.parse(spec.time));
    backfill.next = next !== undefined && next <= backfill.end ? next : undefined;
  }
  if (backfill.next !== undefined) edit.owe({ type: 'attendLane', job: job.name });
}
