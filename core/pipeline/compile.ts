/** From a pipeline as written to its plan. Every check that `check` makes is reached from here. */
import type { ClusterPlan, Params, Plan, RunSpec } from '../plan.ts';
import { Refusal } from '../refusal.ts';
import { renderStage } from '../render.ts';
import { ROOMY, stepSizeProblem } from '../step/size.ts';
import type { Bundles } from './bundles.ts';
import { checkShape, compileCluster, LOCAL_CLUSTER } from './clusters.ts';
import { kindOf } from './fields.ts';
import type { Files } from './files.ts';
import { type Linked, linkStages } from './graph.ts';
import { checkSharing, compileJob } from './jobs.ts';
import { count, LIMITS } from './limits.ts';
import { checkNames, checkParamNames } from './names.ts';
import { parentsFirst } from './order.ts';
import { parseLeniently } from './parse.ts';
import type { Report } from './report.ts';
import { type ParsedPipeline, pipelineSchema, SPARE_KEY, stageSchema } from './schema.ts';
import { compileStage } from './stages.ts';
import { isMapping } from './yaml.ts';

export interface Sources {
  files: Files;
  bundles: Bundles;
  report: Report;
  local: boolean;
}

const entriesOf = (section: unknown) => (isMapping(section) ? Object.entries(section) : []);

/** Taken from the file itself, so that what could not be read can still be named. */
const namesOf = (section: unknown) => new Set(entriesOf(section).map(([name]) => name.normalize()));

function isWithinLimits(value: Record<string, unknown>, report: Report): boolean {
  const stages = entriesOf(value.stages);
  const edges = stages.reduce(
    (sum, [, stage]) =>
      sum + (isMapping(stage) && Array.isArray(stage.needs) ? stage.needs.length : 0),
    0,
  );
  const excess = (
    [
      ['stages', 'stages', stages.length, LIMITS.stages],
      ['stages', 'needs', edges, LIMITS.edges],
      ['jobs', 'jobs', entriesOf(value.jobs).length, LIMITS.jobs],
      ['clusters', 'clusters', entriesOf(value.clusters).length, LIMITS.clusters],
      ['params', 'parameters', entriesOf(value.params).length, LIMITS.params],
    ] as const
  ).filter(([, , size, limit]) => size > limit);
  for (const [section, what, size, limit] of excess) {
    report.add(
      [section],
      `There are ${count(size)} ${what}, and the limit is ${count(limit)}. Split the pipeline.`,
    );
  }
  return excess.length === 0;
}

/** Stages are parsed one by one, so that a fault in each of thousands is reported at once. */
function parse(value: Record<string, unknown>, report: Report): ParsedPipeline | undefined {
  const written = Object.fromEntries(Object.entries(value).filter(([key]) => !SPARE_KEY.test(key)));
  if (isMapping(written.stages)) written.stages = {};
  const pipeline = parseLeniently(pipelineSchema, written, [], report);
  const stages = entriesOf(value.stages).flatMap(([name, given]) => {
    const stage = parseLeniently(stageSchema, given, ['stages', name], report);
    return stage ? [[name.normalize(), stage] as const] : [];
  });
  return pipeline && { ...pipeline, stages: Object.fromEntries(stages) };
}

/** Sizes each step as it would be sent with the default parameters. */
function checkSizes(stages: Iterable<Linked>, pipeline: ParsedPipeline, report: Report): void {
  const time = '2027-01-01T00:00:00Z';
  const interval = { start: time, end: time, previous: time };
  for (const { name, plan, uses } of stages) {
    const params: Params = {};
    for (const param of uses.params.keys()) params[param] = pipeline.params?.[param] ?? '/';
    const run: RunSpec = { id: '', job: '', time, params, given: {}, interval };
    let rendered = plan;
    try {
      if (uses.time || uses.params.size) rendered = renderStage({ timezone: 'UTC' }, plan, run);
    } catch (error) {
      // A faulty template has been reported, and a path is judged on a run's own values.
      if (!(error instanceof Refusal)) throw error;
    }
    const runtimeRole = Boolean(pipeline.clusters?.[plan.cluster]?.executionRoleArn);
    const problem = stepSizeProblem(rendered, { ...ROOMY, runtimeRole });
    if (problem) report.add(['stages', name, plan.work.kind], problem);
  }
}

function compileClusters(names: Set<string>, pipeline: ParsedPipeline, { report, local }: Sources) {
  const clusters = new Map<string, ClusterPlan | undefined>();
  for (const name of names) clusters.set(name, undefined);
  for (const [name, given] of Object.entries(pipeline.clusters ?? {})) {
    clusters.set(name, compileCluster(name, given, report));
  }
  if (clusters.size === 0 && local) clusters.set(LOCAL_CLUSTER.name, LOCAL_CLUSTER);
  if (clusters.size === 0 && !report.hasUnreadable(['clusters'])) {
    report.add(
      ['clusters'],
      'There is no cluster to run on. Add "clusters: { main: { id: j-… } }", or run with --local.',
    );
  }
  return clusters;
}

/** The plan is sound only if the report stays empty. */
export function compile(value: unknown, sources: Sources): Plan | undefined {
  const { files, bundles, report } = sources;
  if (!isMapping(value)) {
    report.add([], `A pipeline is a mapping that has "stages", and this is ${kindOf(value)}.`);
    return undefined;
  }
  if (!isWithinLimits(value, report)) return undefined;
  const pipeline = parse(value, report);
  if (!pipeline) return undefined;

  const stageNames = namesOf(value.stages);
  if (stageNames.size === 0) report.add(['stages'], 'There are no stages. Add one.');
  for (const section of ['stages', 'jobs', 'clusters', 'pools'] as const) {
    checkNames(pipeline[section] ?? {}, section, report);
  }
  checkParamNames(pipeline.params ?? {}, ['params'], report);
  checkShape('storage', pipeline.assets, ['assets'], report);
  const clusters = compileClusters(namesOf(value.clusters), pipeline, sources);

  const defaults = pipeline.defaults ?? {};
  const pools = namesOf(value.pools);
  const stageContext = { defaults, clusters, pools, stageNames, files, bundles, report };
  const drafts = Object.entries(pipeline.stages).map(([name, stage]) =>
    compileStage(name, stage, stageContext),
  );
  const stages = linkStages(parentsFirst(drafts, report), clusters, report);
  const onEmrSteps = [...stages.values()].filter(
    ({ plan }) => clusters.get(plan.cluster)?.kind !== 'serverless',
  );
  checkSizes(onEmrSteps, pipeline, report);

  const jobContext = { pipeline, stageNames, stages, report };
  const jobs = Object.entries(pipeline.jobs ?? {}).map(([name, job]) =>
    compileJob(name, job, jobContext),
  );
  if (jobs.length === 0 && stages.size && !report.hasUnreadable(['jobs'])) {
    const needed = new Set(drafts.flatMap(({ needs }) => needs));
    const leaves = [...stages.keys()].filter((name) => !needed.has(name));
    jobs.push(
      compileJob('all', { targets: leaves.length ? leaves : [...stages.keys()] }, jobContext),
    );
  }
  checkSharing(jobs, jobContext);

  return {
    timezone: pipeline.timezone ?? 'UTC',
    ...(pipeline.assets && { assets: pipeline.assets.replace(/\/$/, '') }),
    clusters: [...clusters.values()].filter((cluster) => cluster !== undefined),
    pools: Object.entries(pipeline.pools ?? {}).map(([name, size]) => ({ name, size })),
    stages: [...stages.values()].map(({ plan }) => plan),
    jobs,
  };
}
