/** A job's lane: firing its schedule, and letting its runs go in turn. */
import { digestOf } from '../digest.ts';
import { findJob } from '../graph.ts';
import type { JobPlan, RunSpec, SchedulePlan } from '../plan.ts';
import { type Deployment, hasEnded, type Lane, type Run } from '../records.ts';
import { runSpecAt } from '../request.ts';
import { logicalTimeOf, nextFire } from '../schedule/times.ts';
import { formatDuration, isoTime } from '../time.ts';
import { advanceBackfill } from './backfill.ts';
import { type Edit, type Effect, EVERY_TICK } from './effects.ts';
import { firingOf, MAX_QUEUED } from './firing.ts';

/** Keeps the item far below DynamoDB's 400 KB. The oldest deadlines are the ones kept. */
const MAX_DEADLINES = 1000;

export const emptyLane = (job: string): Lane => ({ job, active: [], queue: [], deadlines: [] });

/** What was read before deciding. */
export interface LaneFacts {
  plan: Deployment;
  schedulesOn: boolean;
  /** The stack is being destroyed. */
  retired: boolean;
  run(id: string): Run | undefined;
  /** The backfill's next runs. */
  upcoming: RunSpec[];
  /** When the lane decided to start this run, if that is still to be carried out. */
  startOwedAt(id: string): number | undefined;
}

/** The runs whose state `attendLane` needs. */
export const runsToRead = (lane: Lane, now: number): string[] => [
  ...new Set([
    ...lane.active,
    ...(lane.backfill?.active ?? []),
    ...(lane.previous ? [lane.previous] : []),
    ...lane.deadlines.filter(({ at }) => at <= now).map(({ run }) => run),
  ]),
];

export function laneDueAt(lane: Lane): number | undefined {
  const backfilling = lane.backfill?.state === 'running' || lane.backfill?.state === 'stopping';
  if (backfilling || (lane.queue.length > 0 && !lane.paused)) return EVERY_TICK;
  const soonest = Math.min(
    lane.schedule?.nextAt ?? Infinity,
    ...lane.deadlines.map(({ at }) => at),
  );
  return soonest === Infinity ? undefined : soonest;
}

/** Whatever is wrong with this schedule stays with it. */
function guarded(lane: Lane, edit: Edit, work: (edit: Edit) => Lane): Lane {
  const effects: Effect[] = [];
  try {
    const after = work({ ...edit, owe: (effect) => effects.push(effect) });
    for (const effect of effects) edit.owe(effect);
    return after;
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error);
    if (lane.setAside?.reason === reason) return lane;
    edit.owe({ type: 'announce', change: { type: 'Schedule Set Aside', job: lane.job, reason } });
    return {
      ...lane,
      schedule: lane.schedule && { digest: lane.schedule.digest },
      setAside: { reason, at: edit.now },
    };
  }
}

/** A new, edited or unpaused schedule starts from now, so it fires no past time. */
export function align(
  lane: Lane,
  job: JobPlan | undefined,
  schedulesOn: boolean,
  edit: Edit,
): Lane {
  const schedule = schedulesOn && !lane.paused ? job?.schedule : undefined;
  if (!schedule)
    return lane.schedule || lane.setAside
      ? { ...lane, schedule: undefined, setAside: undefined }
      : lane;
  const digest = digestOf({ ...schedule, missed: undefined });
  if (lane.schedule?.digest === digest) return lane;
  const fresh = { ...lane, schedule: { digest }, setAside: undefined };
  return guarded(fresh, edit, () => ({
    ...fresh,
    schedule: { digest, nextAt: nextFire(schedule, edit.now) },
  }));
}

/** Gives a schedule that was set aside another chance, after a deploy or an `unpause`. */
export const pardon = (lane: Lane): Lane =>
  lane.setAside ? { ...lane, schedule: undefined, setAside: undefined } : lane;

export function attendLane(before: Lane, facts: LaneFacts, given: Edit): Lane {
  const job = findJob(facts.plan, before.job);
  const isOver = (id: string) => {
    const run = facts.run(id);
    const owedAt = facts.startOwedAt(id);
    // While its start is owed, the record may be missing or left from an earlier epoch.
    if (owedAt !== undefined) return (run?.endedAt ?? 0) > owedAt;
    return !run || hasEnded(run.state);
  };
  const succeeded = (id: string) => facts.run(id)?.state === 'succeeded';

  let owes = false;
  const edit: Edit = {
    ...given,
    owe(effect) {
      owes = true;
      given.owe(effect);
    },
  };
  const aligned = align(before, job, facts.schedulesOn, edit);
  const pruned = { ...aligned, active: aligned.active.filter((id) => !isOver(id)) };
  const watched = checkDeadlines(pruned, job, facts, succeeded, edit);
  const served = job?.schedule
    ? guarded(watched, edit, (inner) => fireAndRelease(watched, job, facts, inner))
    : dropQueue(watched, edit);
  const after = advanceBackfill(served, job, facts, isOver, edit);
  return owes || JSON.stringify(after) !== JSON.stringify(before) ? after : before;
}

function checkDeadlines(
  lane: Lane,
  job: JobPlan | undefined,
  facts: LaneFacts,
  succeeded: (id: string) => boolean,
  edit: Edit,
): Lane {
  const open = lane.deadlines.filter(({ run }) => !succeeded(run));
  for (const { run } of open.filter(({ at }) => at <= edit.now)) {
    if (job?.deadlineMs === undefined) continue;
    const reason = `${run} has not succeeded within ${formatDuration(job.deadlineMs)} of its fire time.`;
    const state = facts.run(run)?.state ?? 'not started';
    edit.owe({
      type: 'announce',
      change: { type: 'Deadline Missed', job: lane.job, run, state, reason },
    });
  }
  return { ...lane, deadlines: open.filter(({ at }) => at > edit.now) };
}

function dropQueue(lane: Lane, edit: Edit): Lane {
  for (const run of lane.queue)
    edit.owe({ type: 'dropRun', run, reason: 'Its schedule was removed.' });
  return { ...lane, queue: [] };
}

function fireAndRelease(before: Lane, job: JobPlan, facts: LaneFacts, edit: Edit): Lane {
  const { plan } = facts;
  const lane = {
    ...before,
    active: [...before.active],
    queue: [...before.queue],
    deadlines: [...before.deadlines],
  };
  const isFree = () => {
    if (lane.paused || !facts.schedulesOn) return false;
    if (!job.dependsOnPast) return job.overlap === 'allow' || lane.active.length === 0;
    const past = lane.previous === undefined ? undefined : facts.run(lane.previous);
    return lane.active.length === 0 && (past === undefined || past.state === 'succeeded');
  };
  const release = (spec: RunSpec) => {
    edit.owe({ type: 'startRun', spec, plan: plan.hash, trigger: 'schedule', at: edit.now });
    if (!lane.active.includes(spec.id)) lane.active.push(spec.id);
    lane.previous = spec.id;
    lane.latest = spec.id;
  };
  const skip = (spec: RunSpec, reason: string) =>
    edit.owe({ type: 'skipRun', spec, plan: plan.hash, reason });

  while (lane.queue[0] !== undefined && isFree()) {
    release(
      runSpecAt(plan, job.name, Date.parse(lane.queue.shift()?.slice(job.name.length + 1) ?? '')),
    );
  }

  const { schedule } = job;
  if (!schedule || lane.schedule?.nextAt === undefined || lane.schedule.nextAt > edit.now)
    return lane;
  const { fire, dropped, nextAt } = firingOf(schedule, lane.schedule.nextAt, edit.now);
  const open = (time: number) => {
    const spec = runSpecAt(plan, job.name, logicalTimeOf(schedule, time));
    if (job.deadlineMs !== undefined && lane.deadlines.length < MAX_DEADLINES) {
      lane.deadlines.push({ run: spec.id, at: time + job.deadlineMs });
    }
    return spec;
  };
  if (dropped) {
    const reason = droppedReason(schedule, dropped);
    for (const time of dropped.latest) skip(open(time), reason);
    edit.owe({ type: 'announce', change: { type: 'Fire Times Dropped', job: job.name, reason } });
    lane.dropped = { from: dropped.from, to: dropped.to };
  }
  for (const spec of fire.map(open)) {
    if (lane.active.includes(spec.id)) lane.previous = spec.id;
    else if (lane.queue.length === 0 && isFree()) release(spec);
    else if (job.overlap === 'skip')
      skip(spec, 'An earlier run was still to finish, and overlap is "skip".');
    else if (lane.queue.length >= MAX_QUEUED)
      skip(spec, `${MAX_QUEUED} earlier runs were already queued.`);
    else {
      edit.owe({ type: 'queueRun', spec, plan: plan.hash });
      lane.queue.push(spec.id);
    }
  }
  return { ...lane, schedule: { ...lane.schedule, nextAt } };
}

const droppedReason = (schedule: SchedulePlan, { from, to }: { from: number; to: number }) =>
  `Fire times from ${isoTime(from)} to ${isoTime(to)} were missed, and dropped because missed is "${schedule.missed}".`;
