import { mask, maskParams } from '../core/causes/mask.ts';
import { clusterOf } from '../core/graph.ts';
import type { Plan, RunSpec, StagePlan } from '../core/plan.ts';
import { renderStage } from '../core/render.ts';
import { runnerOf } from '../core/step/guarded.ts';
import { sparkOptions, sparkSubmit } from '../core/step/spark.ts';
import { shellWords } from './wording.ts';

/** The stage as it would run, but with no secret left in it. */
export function renderMasked(plan: Plan, stage: StagePlan, run: RunSpec): StagePlan {
  const rendered = renderStage(plan, stage, { ...run, params: maskParams(run.params) });
  const { work } = rendered;
  const env = maskParams(rendered.env);
  if (work.kind === 'shell')
    return { ...rendered, env, work: { ...work, script: mask(work.script) } };
  const args = maskArguments(work.args);
  return work.kind === 'spark'
    ? { ...rendered, env, work: { ...work, args, conf: maskParams(work.conf) } }
    : { ...rendered, env, work: { ...work, args, properties: maskParams(work.properties) } };
}

/** The value of `--password` is the argument after it. */
const maskArguments = (args: string[]): string[] =>
  args.map((arg, at) => {
    const flag = /^--[\w-]+$/.exec(args[at - 1] ?? '')?.[0];
    return flag && mask(`${flag} value`) !== `${flag} value` && !arg.startsWith('--')
      ? '***'
      : mask(arg);
  });

/** What a rendered stage runs, as it would be typed in a shell. The guard around it is left out. */
export function commandText(plan: Plan, { work, env, cluster }: StagePlan): string {
  const exports = Object.entries(env).map(
    ([name, value]) => `export ${name}=${shellWords([value])}`,
  );
  if (work.kind === 'shell') return [...exports, work.script.trimEnd()].join('\n');
  if (work.kind === 'spark') {
    const words =
      clusterOf(plan, cluster).kind === 'serverless'
        ? ['spark-submit', ...sparkOptions(work, {}).flat(), work.app, ...work.args]
        : sparkSubmit(work, env);
    return [...exports, shellWords(words)].join('\n');
  }
  const jar = ['hadoop', 'jar', work.jar, ...(work.mainClass ? [work.mainClass] : [])];
  const words = runnerOf(work) === 'command' ? work.args : [...jar, ...work.args];
  const properties = Object.entries(work.properties).map(([key, value]) => `# -D${key}=${value}`);
  return [...properties, ...exports, shellWords(words)].join('\n');
}
