/** What the outside world saw of one seed. The checker reads this, and never Stepwell's table. */
import type { AttemptChanged, RunChanged, StageChanged, StepwellEvent } from '../../core/events.ts';
import type { ClusterRecord, Task } from '../../local/emr/model.ts';
import type { Execution } from '../../local/states/execution.ts';
import { guardSetting } from '../support/scripts.ts';
import {
  type Blueprint,
  type Job,
  jobNamed,
  labelOf,
  type RunName,
  type Stage,
  stageNamed,
  stagesOf,
  type Terms,
  workOf,
} from './blueprint.ts';
import type { Request } from './driver.ts';
import { type Deed, stampOfTask } from './steps.ts';

/** A call to EMR or EMR Serverless, as it left its Lambda. */
export interface ApiCall {
  api: string;
  at: number;
  invocation: number;
  /** The steps or clusters that it asks to stop. */
  stops: string[];
}

export interface Observations {
  blueprint: Blueprint;
  requests: Request[];
  tasks: Task[];
  deeds: Map<string, Deed>;
  clusters: ClusterRecord[];
  /** When each cluster began to terminate. */
  clusterEnds: Map<string, number>;
  calls: ApiCall[];
  stalled: Set<number>;
  jobExecutions: Execution[];
  events: StepwellEvent[];
  /** From when nothing is wrong, except perhaps with the watchers. */
  calmAt: number;
  /** From when the watchers work too. */
  mendedAt: number;
  fair: boolean;
  /** What was still live when the simulation gave up waiting. */
  leftovers: string[];
}

export interface Step {
  task: Task;
  id: string;
  /** The last part of its name: `sw-<stage run's key>-<attempt>`. */
  marker: string;
  key: string;
  work: string;
  stage: Stage;
  version: number;
  terms: Terms;
  deed?: Deed;
  isCleanup: boolean;
  completed: boolean;
  createdAt: number;
  endedAt: number;
  /** When its YARN applications had ended too. */
  quietAt: number;
  /** As Stepwell announced it. */
  generation?: number;
}

/** One start or resumption of a run. A time is Infinity if it never came. */
export interface Epoch extends RunName {
  id: string;
  label: string;
  number: number;
  definition: Job;
  /** All that it could need, in any version of the pipeline. */
  works: Set<string>;
  startedAt: number;
  stoppingAt: number;
  endedAt: number;
  end?: RunChanged;
}

export type Timed<T> = Omit<T, 'at'> & { at: number };
export type StageEvent = Timed<StageChanged> & { work: string };

export interface History extends Observations {
  /** By work, oldest first, without clean-up steps. */
  stepsOf(work: string): Step[];
  steps: Step[];
  epochs: Epoch[];
  stageEvents: StageEvent[];
  requested<Kind extends Request['kind']>(kind: Kind): (Request & { kind: Kind })[];
}

export function groupBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return groups;
}

function stepsOf(seen: Observations, attempts: AttemptChanged[]): Step[] {
  const generations = new Map(attempts.map(({ stepId, generation }) => [stepId, generation]));
  const stamps = new Map<string, ReturnType<typeof stampOfTask>>();
  const steps = seen.tasks.map((task): Step => {
    const [, marker = '', key = ''] = /\[(sw-(\w+)-\w+)\]$/.exec(task.name) ?? [];
    const own = stampOfTask(task);
    if (own) stamps.set(key, own);
    const stamp = stamps.get(key);
    if (!stamp) throw new Error(`${task.name} cleans up after nothing.`);
    const stage = stageNamed(seen.blueprint, stamp.stage);
    const { id, createdAt, endedAt = Infinity } = task;
    return {
      ...{ task, id, marker, key, stage, createdAt, endedAt },
      work: stamp.work,
      version: stamp.version,
      terms: stage.terms[stamp.version],
      deed: seen.deeds.get(id),
      isCleanup: !own,
      completed: task.state === 'COMPLETED' || task.state === 'SUCCESS',
      quietAt: endedAt,
      generation: generations.get(id),
    };
  });
  for (const step of steps.filter(leavesApplication)) {
    const { host } = step.task;
    const tag = guardSetting(step.task, 'tag');
    // Each guard on the cluster first stops the applications that bear its tag.
    const sweeper = steps.find(
      ({ task, isCleanup, completed }) =>
        task.host === host &&
        task.position > step.task.position &&
        (isCleanup ? completed : task.startedAt !== undefined) &&
        guardSetting(task, 'tag') === tag,
    );
    const sweptAt = sweeper?.task.startedAt ?? Infinity;
    step.quietAt = Math.max(
      step.endedAt,
      Math.min(sweptAt, seen.clusterEnds.get(host) ?? Infinity),
    );
  }
  return steps;
}

function leavesApplication({ task, deed, completed, isCleanup }: Step): boolean {
  if (!deed || completed || isCleanup || task.kind !== 'step') return false;
  const killedOutright = task.cancel === 'kill' && deed.act.stopMs === Infinity;
  const cutShort = (task.endedAt ?? 0) < (task.startedAt ?? 0) + (deed.act.duration ?? 0);
  const saidNothing = deed.leaks && (deed.act.evidence !== undefined || !cutShort);
  return saidNothing || (killedOutright && cutShort && guardSetting(task, 'tag') !== undefined);
}

function epochsOf(blueprint: Blueprint, events: Timed<RunChanged>[]): Epoch[] {
  const groups = groupBy(events, ({ run, epoch }) => `${run} ${epoch}`);
  return [...groups.values()].map((changes) => {
    const [{ run, job, time, params, epoch }] = changes;
    const name = { job, timeMs: Date.parse(time), region: params.region };
    const definition = jobNamed(blueprint, job);
    const end = changes.find(({ state }) => !['queued', 'running', 'stopping'].includes(state));
    const at = (state: string) => changes.find((change) => change.state === state)?.at ?? Infinity;
    return {
      ...name,
      id: run,
      label: labelOf(name),
      number: epoch,
      definition,
      works: new Set(stagesOf(blueprint, definition).map((stage) => workOf(stage, name))),
      startedAt: at('running'),
      stoppingAt: Math.min(at('stopping'), end?.at ?? Infinity),
      endedAt: end?.at ?? Infinity,
      end,
    };
  });
}

export const distinct = (events: StepwellEvent[]) => [
  ...new Map(events.map((event) => [event.key, event])).values(),
];

export function historyOf(seen: Observations): History {
  const events = distinct(seen.events)
    .map((event) => ({ ...event, at: Date.parse(event.at) }))
    .sort((a, b) => a.at - b.at);
  const steps = stepsOf(
    seen,
    events.filter((event) => event.type === 'Attempt State Change'),
  );
  const epochs = epochsOf(
    seen.blueprint,
    events.filter((event) => event.type === 'Run State Change'),
  );
  const names = new Map(epochs.map((epoch) => [epoch.id, epoch]));
  const changes = events.filter((event) => event.type === 'Stage State Change');
  const works = new Map<string, string>();
  for (const { stageRun, stage, runs } of changes) {
    const run = names.get(runs[0]);
    if (run) works.set(stageRun, workOf(stageNamed(seen.blueprint, stage), run));
  }
  const byWork = groupBy(
    steps.filter(({ isCleanup }) => !isCleanup),
    ({ work }) => work,
  );
  return {
    ...seen,
    steps,
    epochs,
    stageEvents: changes.map((event) => ({ ...event, work: works.get(event.stageRun) ?? '' })),
    stepsOf: (work) => byWork.get(work) ?? [],
    requested: (kind) => seen.requests.filter((request) => request.kind === kind) as never,
  };
}
