import { posix } from 'node:path';
import { stageDigest } from '../identity.ts';
import type { ClusterPlan, StagePlan, Work } from '../plan.ts';
import { Refusal } from '../refusal.ts';
import { isGuarded } from '../step/guarded.ts';
import { quote } from '../wording.ts';
import type { Bundles } from './bundles.ts';
import { compileFailures } from './failures.ts';
import { hasToken } from './fields.ts';
import type { Files, Placed } from './files.ts';
import type { Path } from './problems.ts';
import type { Report } from './report.ts';
import type { ParsedPipeline, ParsedStage } from './schema.ts';
import { checkServerless } from './serverless.ts';
import { scanTemplate, type Uses } from './uses.ts';
import { compileWork } from './work.ts';

export interface StageContext {
  defaults: NonNullable<ParsedPipeline['defaults']>;
  /** Every name in the file, with its definition if that could be read. */
  clusters: Map<string, ClusterPlan | undefined>;
  pools: Set<string>;
  stageNames: Set<string>;
  files: Files;
  bundles: Bundles;
  report: Report;
}

/** A stage before its place in the graph is known. */
export interface Draft {
  name: string;
  needs: string[];
  plan: StagePlan;
  /** What its own templates read. */
  uses: Uses;
  hasExplicitPer: boolean;
}

const DEFAULT_BACKOFF_MS = 30_000;
const UNREADABLE_WORK: Work = { kind: 'shell', script: '' };

function findFiles(entry: NonNullable<ParsedStage['files']>[number], files: Files): Placed {
  const { from, unzip, to } = typeof entry === 'string' ? { from: entry } : entry;
  const source = from ?? unzip;
  if (!source || (from && unzip)) throw new Refusal('Give one of "from" and "unzip".');
  if (source.includes('{{') || hasToken(source) || /^[a-z][a-z0-9]+:\/\//i.test(source)) {
    throw new Refusal(
      'Files are uploaded from this computer before any run, so this cannot be a template or a URI. Fetch it in the stage, or set "spark.files" under "conf".',
    );
  }
  const place = to && posix.normalize(to);
  if (place && /^(\/|\.\.(\/|$))/.test(place)) {
    throw new Refusal(`${quote(place)} is outside the step's folder. Give a relative "to".`);
  }
  return from ? files.find(from, place) : files.unzip(source, place);
}

function chooseCluster(given: string | undefined, path: Path, context: StageContext): string {
  const { clusters, report } = context;
  const [lone] = clusters.size === 1 ? clusters.keys() : [];
  if (given === undefined && clusters.size > 1 && !report.hasUnreadable(['defaults'])) {
    report.add(path, 'There are several clusters. Set "cluster" here or under "defaults".');
  }
  if (given !== undefined && clusters.size && !clusters.has(given)) {
    report.add(
      path,
      `There is no cluster ${quote(given)}. ${report.suggest(given, clusters.keys())}`,
    );
  }
  return given ?? lone ?? '';
}

export function compileStage(name: string, given: ParsedStage, context: StageContext): Draft {
  const { defaults, files, bundles, report } = context;
  const path = ['stages', name];
  const settings = { ...defaults, ...given };
  const origin = (key: keyof ParsedStage) =>
    given[key] === undefined && key in defaults ? ['defaults', key] : [...path, key];

  for (const [index, need] of (given.needs ?? []).entries()) {
    if (context.stageNames.has(need)) continue;
    const fix = need.includes(',')
      ? `Write a list: [${need}].`
      : report.suggest(need, context.stageNames);
    report.add([...path, 'needs', index], `There is no stage ${quote(need)}. ${fix}`);
  }
  const { pool, timeout, output } = settings;
  if (pool !== undefined && !context.pools.has(pool)) {
    const fix = context.pools.size
      ? report.suggest(pool, context.pools)
      : `Give its size: "pools: { ${pool}: 4 }".`;
    report.add(origin('pool'), `There is no pool ${quote(pool)}. ${fix}`);
  }
  const cluster = chooseCluster(settings.cluster, origin('cluster'), context);
  const isServerless = context.clusters.get(cluster)?.kind === 'serverless';

  const uses: Uses = { params: new Map() };
  const placed = (given.files ?? [])
    .map((entry, index) => report.attempt([...path, 'files', index], () => findFiles(entry, files)))
    .filter((group) => group !== undefined);
  const compiled = compileWork(given, { path, report, files, placed, uses });
  let work = compiled ?? UNREADABLE_WORK;

  const guarded = isGuarded(work);
  for (const key of guarded ? [] : (['env', 'files'] as const)) {
    if (Object.keys(given[key] ?? {}).length === 0) continue;
    report.add(
      [...path, key],
      `EMR starts this Jar itself, so it cannot receive "${key}". Use Args, or run it with "hadoop jar" in a "shell" stage.`,
    );
  }
  const env = guarded ? { ...defaults.env, ...given.env } : {};
  for (const [key, value] of Object.entries(env)) {
    const at = [...(Object.hasOwn(given.env ?? {}, key) ? path : ['defaults']), 'env', key];
    scanTemplate(value, at, uses, report);
    if (/^[A-Za-z_]\w*$/.test(key)) continue;
    report.add(at, `A variable's name is ASCII letters, digits and "_". Rename ${quote(key)}.`);
  }

  let bundle: string | undefined;
  if (placed.length && isServerless && work.kind === 'spark') {
    const uploads = report.attempt([...path, 'files'], () => bundles.separately(placed));
    work = { ...work, uploads };
  } else if (placed.length) bundle = report.attempt([...path, 'files'], () => bundles.tar(placed));

  const plan: StagePlan = {
    name,
    needs: [...new Set(given.needs)],
    cluster,
    per: settings.per ?? 'exact',
    params: [],
    usesInterval: false,
    digest: stageDigest({ work, env, bundle }),
    work,
    env,
    ...(bundle && { bundle }),
    attempts: settings.attempts ?? 1,
    backoffMs: settings.backoff ?? DEFAULT_BACKOFF_MS,
    ...(timeout && { timeoutMs: timeout }),
    verify: settings.verify ?? 'commands',
    retryOn: compileFailures(settings.retryOn ?? [], origin('retryOn'), report),
    abortOn: compileFailures(settings.abortOn ?? [], origin('abortOn'), report),
    ...(output && { output }),
    ...(pool && { pool }),
    priority: settings.priority ?? 0,
  };
  if (isServerless && compiled) checkServerless(plan, report);
  const hasExplicitPer = settings.per !== undefined || report.hasUnreadable([...path, 'per']);
  return { name, needs: plan.needs, plan, uses, hasExplicitPer };
}
