/** Look-ups in a plan. Each index is built once per plan object, so every walk stays linear. */
import type { ClusterPlan, JobPlan, Plan, StagePlan } from './plan.ts';
import { Refusal } from './refusal.ts';

export interface Graph {
  job: JobPlan;
  /** Parents come before their children. */
  stages: StagePlan[];
  names: string[];
  /** Only stages of this job, which with `ancestors: false` may be fewer than `needs`. */
  parents(name: string): string[];
  children(name: string): string[];
  has(name: string): boolean;
  isTarget(name: string): boolean;
}

interface Index {
  positions: Map<string, number>;
  jobs: Map<string, JobPlan>;
  graphs: Map<string, Graph>;
}

const indexes = new WeakMap<Plan, Index>();

function indexOf(plan: Plan): Index {
  const index = indexes.get(plan) ?? {
    positions: new Map(plan.stages.map((stage, position) => [stage.name, position])),
    jobs: new Map(plan.jobs.map((job) => [job.name, job])),
    graphs: new Map(),
  };
  indexes.set(plan, index);
  return index;
}

function found<T>(value: T | undefined, what: string, name: string): T {
  if (value === undefined) throw new Refusal(`The pipeline has no ${what} named "${name}".`);
  return value;
}

export const findJob = (plan: Plan, name: string): JobPlan | undefined =>
  indexOf(plan).jobs.get(name);

export const jobOf = (plan: Plan, name: string): JobPlan => found(findJob(plan, name), 'job', name);

export const stageOf = (plan: Plan, name: string): StagePlan =>
  found(plan.stages[indexOf(plan).positions.get(name) ?? -1], 'stage', name);

export const clusterOf = (plan: Plan, name: string): ClusterPlan =>
  found(
    plan.clusters.find((cluster) => cluster.name === name),
    'cluster',
    name,
  );

/** `roots` and all that `next` leads to. */
export function reachable(roots: string[], next: (name: string) => string[]): Set<string> {
  const seen = new Set(roots);
  for (const name of seen) for (const other of next(name)) seen.add(other);
  return seen;
}

export function graphOf(plan: Plan, jobName: string): Graph {
  const { graphs, positions } = indexOf(plan);
  const known = graphs.get(jobName);
  if (known) return known;

  const job = jobOf(plan, jobName);
  const names = reachable(job.targets, (name) => (job.ancestors ? stageOf(plan, name).needs : []));
  const stages = [...names]
    .sort((a, b) => (positions.get(a) ?? 0) - (positions.get(b) ?? 0))
    .map((name) => stageOf(plan, name));
  const targets = new Set(job.targets);
  const parents = new Map<string, string[]>();
  const children = new Map(stages.map(({ name }): [string, string[]] => [name, []]));
  for (const { name, needs } of stages) {
    const within = needs.filter((parent) => names.has(parent));
    parents.set(name, within);
    for (const parent of within) children.get(parent)?.push(name);
  }
  const graph: Graph = {
    job,
    stages,
    names: stages.map(({ name }) => name),
    parents: (name) => parents.get(name) ?? [],
    children: (name) => children.get(name) ?? [],
    has: (name) => names.has(name),
    isTarget: (name) => targets.has(name),
  };
  graphs.set(jobName, graph);
  return graph;
}
