/** Reads what a lane's rules need, and carries out what they decide. */
import { findJob } from '../../core/graph.ts';
import { jobOfRun } from '../../core/names.ts';
import { hasEnded, type Run } from '../../core/records.ts';
import { upcomingRuns } from '../../core/rules/backfill.ts';
import type { Edit, Effect } from '../../core/rules/effects.ts';
import {
  attendLane as decide,
  emptyLane,
  type LaneFacts,
  runsToRead,
} from '../../core/rules/lane.ts';
import { cancel, escort, newRun, refOf, start } from '../../core/rules/run.ts';
import { CURRENT } from '../adapters/layout.ts';
import type { Performers, Session } from '../session.ts';

const MAX_TRIES = 10;

export async function attendLane(session: Session, { job }: { job: string }): Promise<void> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const lane = await session.read('lane', job);
    // Read after the lane, so that a lane is never aligned back to the plan before a deploy.
    const current = lane && (await session.read('current', CURRENT));
    if (!lane || !current) return;
    const owed = session.owedBy('lane', job);
    const plan = await session.store.deployment(current.hash);
    const upcoming = upcomingRuns(plan, findJob(plan, job), lane.backfill);
    const now = session.now;
    const ids = [...runsToRead(lane, now), ...upcoming.map(({ id }) => id)];
    const found = await session.readMany('run', ids);
    const runs = new Map(ids.map((id, position) => [id, found[position]]));
    const facts: LaneFacts = {
      plan,
      upcoming,
      schedulesOn: current.schedules && !current.retired,
      retired: current.retired === true,
      run: (id) => runs.get(id),
      startOwedAt: (id) =>
        owed.findLast(({ effect }) => effect.type === 'startRun' && effect.spec.id === id)?.at,
    };
    let judged = false;
    await session.change('lane', job, (known, edit) => {
      judged = known === lane;
      return judged ? decide(known, facts, { ...edit, now }) : known;
    });
    if (judged) return;
  }
  throw new Error(`Too many writers are changing the lane of ${job}.`);
}

/** A fire time starts its run at most once. A backfill also resumes one that had not succeeded. */
function startRun(
  past: Run | undefined,
  { spec, plan, trigger, at }: Effect & { type: 'startRun' },
  edit: Edit,
): Run {
  const resumable =
    trigger === 'backfill' && past?.state !== 'succeeded' && (past?.endedAt ?? Infinity) <= at;
  if (!past || resumable)
    return escort(start(past, { spec, force: false }, plan, trigger, edit.now), edit);
  if (past.state !== 'queued') return past;
  // An execution that joined it while it was queued has long since called, and will not again.
  if (past.followers.length > 0) edit.owe({ type: 'drive', ...refOf(past) });
  return escort({ ...past, ...spec, plan, state: 'running', since: edit.now }, edit);
}

const skipped = (run: Run, reason: string, now: number): Run => ({
  ...run,
  state: 'skipped',
  reason,
  endedAt: now,
});

export const LANE_PERFORMERS: Performers = {
  attendLane,

  noteStart: (session, { run }) =>
    session.upsert('lane', jobOfRun(run), (lane = emptyLane(jobOfRun(run))) => ({
      ...lane,
      latest: run,
      active: lane.active.includes(run) ? lane.active : [...lane.active, run],
    })),

  queueRun: (session, { spec, plan }) =>
    session.upsert(
      'run',
      spec.id,
      (run, { now }): Run => run ?? { ...newRun(spec, plan, 'schedule', now), state: 'queued' },
    ),

  skipRun: (session, { spec, plan, reason }) =>
    session.upsert(
      'run',
      spec.id,
      (run, { now }) => run ?? skipped(newRun(spec, plan, 'schedule', now), reason, now),
    ),

  dropRun: (session, { run, reason }) =>
    session.change('run', run, (known, { now }) =>
      known.state === 'queued' ? skipped(known, reason, now) : known,
    ),

  async startRun(session, effect) {
    const run = await session.upsert('run', effect.spec.id, (past, edit) =>
      startRun(past, effect, edit),
    );
    if (!hasEnded(run.state)) return;
    // It had ended already, so its end will not come to let the next one go.
    await session.change('lane', run.job, (lane, { owe }) => {
      owe({ type: 'attendLane', job: run.job });
      return { ...lane };
    });
  },

  cancelRun: (session, { run, reason }) =>
    session.change('run', run, (known) => cancel(known, reason)),
};
