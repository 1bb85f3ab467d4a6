/** What an action would do, worked out by the engine's own rules and changing nothing. */
import { graphOf } from '../core/graph.ts';
import { runId } from '../core/identity.ts';
import { stageKey } from '../core/names.ts';
import { type Deployment, hasEnded, type Run, type StageRun } from '../core/records.ts';
import { Refusal } from '../core/refusal.ts';
import { backfillTimes, beginBackfill, newBackfill } from '../core/rules/backfill.ts';
import { emptyLane } from '../core/rules/lane.ts';
import { memberOf } from '../core/rules/membership.ts';
import { needsOf } from '../core/rules/needs.ts';
import { refOf, start } from '../core/rules/run.ts';
import { nextFire } from '../core/schedule/times.ts';
import { isoTime } from '../core/time.ts';
import { listOf } from '../core/wording.ts';
import { type Context, deployedPlan } from './context.ts';
import { findRun } from './find-run.ts';
import { backfillCommand, scheduledJob } from './requests.ts';
import { otherRuns } from './run-view.ts';
import { howOf, type Launch, prepareOne, prepareRetry } from './start.ts';
import type { Action, BackfillOptions, Preview, StageEffect } from './views.ts';
import { count } from './wording.ts';

export async function preview(context: Context, action: Action): Promise<Preview> {
  switch (action.action) {
    case 'start': {
      const { action: _, ...options } = action;
      return previewLaunch(context, await prepareOne(context, options));
    }
    case 'retry':
      return previewLaunch(context, await prepareRetry(context, action.run, action));
    case 'cancel':
      return previewCancel(context, await liveRun(context, action.run));
    case 'pause':
    case 'unpause':
      return previewPause(context, action.action, action.job);
    case 'backfill':
      return previewBackfill(context, action);
    case 'cancelBackfill':
      return previewCancelBackfill(context, action.job);
    default:
      throw new Refusal('There is no such action.');
  }
}

async function recordsOf({ store }: Context, plan: Deployment, run: Run) {
  const graph = graphOf(plan, run.job);
  const found = await store.stageRuns(graph.stages.map((stage) => stageKey(plan, stage, run)));
  return { graph, records: new Map(graph.stages.map(({ name }, at) => [name, found[at]])) };
}

const VERBS = { started: 'Starts', resumed: 'Resumes', rerun: 'Reruns', joined: 'Joins' };

async function previewLaunch(context: Context, launch: Launch): Promise<Preview> {
  const { past, request } = launch;
  const how = howOf(launch);
  const run =
    how === 'joined' && past
      ? past
      : start(past, request, launch.plan.hash, 'hand', context.clock.now());
  const { graph, records } = await recordsOf(
    context,
    await context.store.deployment(run.plan),
    run,
  );
  const needs = needsOf(graph, run, (name) => records.get(name));
  const [joined, aborted] = [new Set(needs.join), new Set(needs.aborted)];
  const effectOf = (name: string, record: StageRun | undefined) => {
    if (aborted.has(name)) return 'fail';
    if (!joined.has(name)) return record?.success ? 'reuse' : undefined;
    if (record && !hasEnded(record.state)) return 'join';
    return record?.success ? 'rerun' : 'run';
  };
  const stages = graph.stages.flatMap(({ name, digest }): StageEffect[] => {
    const record = records.get(name);
    const effect = effectOf(name, record);
    const changed = effect === 'reuse' && record?.success?.digest !== digest ? true : undefined;
    return effect ? [{ name, effect, otherRuns: otherRuns(record, run.id), changed }] : [];
  });
  const summary = aborted.size
    ? `${run.id} would fail at once, because ${listOf(needs.aborted)} aborted for another run. Retry that run first.`
    : `${VERBS[how]} ${run.id}${tally(stages)}.`;
  return { summary, run: run.id, stages };
}

const PHRASES: Record<StageEffect['effect'], string> = {
  run: 'to run',
  rerun: 'to run again',
  reuse: 'reused',
  join: 'live already',
  fail: 'aborted',
  stop: 'to stop',
  skip: 'never to start',
  keep: 'going on for other runs',
};

function tally(stages: StageEffect[]): string {
  const parts = Object.entries(PHRASES).flatMap(([effect, phrase]) => {
    const amount = stages.filter((stage) => stage.effect === effect).length;
    return amount ? `${count(amount, 'stage')} ${phrase}` : [];
  });
  return parts.length ? `: ${parts.join(', ')}` : '';
}

export async function liveRun(context: Context, reference: string): Promise<Run> {
  const run = await findRun(context, reference);
  if (!hasEnded(run.state)) return run;
  throw new Refusal(`${run.id} has already ended (${run.state}), so there is nothing to cancel.`);
}

async function previewCancel(context: Context, run: Run): Promise<Preview> {
  const { records } = await recordsOf(context, await context.store.deployment(run.plan), run);
  const stages = [...records].flatMap(([name, record]): StageEffect[] => {
    if (!record || !memberOf(record, refOf(run))) return [];
    const others = otherRuns(record, run.id);
    const alone = record.state === 'waiting' ? 'skip' : 'stop';
    return [{ name, effect: others.length ? 'keep' : alone, otherRuns: others }];
  });
  return { summary: `Cancels ${run.id}${tally(stages)}.`, run: run.id, stages };
}

async function previewPause(context: Context, action: 'pause' | 'unpause', name: string) {
  const job = scheduledJob(await deployedPlan(context), name);
  const [lane] = await context.store.lanes([job.name]);
  const next = nextFire(job.schedule, context.clock.now());
  const upcoming = next ? `It fires next at ${isoTime(next)}.` : 'It has no fire time left.';
  const summaries = lane?.paused
    ? {
        pause: `The schedule of ${job.name} is paused already.`,
        unpause: `The schedule of ${job.name} fires again, but for no time that it missed. ${upcoming}`,
      }
    : {
        pause: `The schedule of ${job.name} fires no more until it is unpaused. Live runs go on.`,
        unpause: `The schedule of ${job.name} is not paused. ${upcoming}`,
      };
  return { summary: summaries[action], stages: [] };
}

async function previewBackfill(context: Context, options: BackfillOptions): Promise<Preview> {
  const plan = await deployedPlan(context);
  const job = scheduledJob(plan, options.job);
  const command = backfillCommand(plan, options);
  const times = backfillTimes(job.schedule, command.start, command.end);
  // Its first time alone meets every refusal that the whole range would.
  const trial = newBackfill(plan, job, { ...command, end: times[0] ?? command.end }, 'preview');
  const [lane = emptyLane(job.name)] = await context.store.lanes([job.name]);
  beginBackfill(lane, trial);

  const ids = times.map((time) => runId(job.name, isoTime(time), trial.given));
  const runs = await context.store.many('run', ids);
  const succeeded = runs.filter((run) => run?.state === 'succeeded').length;
  const [first, last] = [isoTime(trial.end), isoTime(times.at(-1) ?? trial.end)];
  const byOverlap = job.overlap === 'allow' ? undefined : 1;
  const concurrency = job.dependsOnPast ? 1 : (command.concurrency ?? byOverlap);
  const left = count(times.length - succeeded, 'run');
  const summary = [
    `Backfills ${job.name} from ${first} to ${last}: ${left}, ${concurrency ?? 'several'} at a time.`,
    ...(succeeded ? [`It leaves out ${count(succeeded, 'run')} that succeeded before.`] : []),
  ].join(' ');
  return {
    summary,
    stages: [],
    backfill: { first, last, total: times.length, succeeded, concurrency },
  };
}

async function previewCancelBackfill(context: Context, job: string): Promise<Preview> {
  const [lane] = await context.store.lanes([job]);
  const { state, active = [] } = lane?.backfill ?? {};
  if (state !== 'running' && state !== 'stopping') {
    throw new Refusal(`${job} has no live backfill to cancel.`);
  }
  const runs = active.length ? ` and ${count(active.length, 'live run')}: ${listOf(active)}` : '';
  return { summary: `Cancels the backfill of ${job}${runs}.`, stages: [] };
}
