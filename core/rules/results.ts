/** A stage run as one run sees it. Other runs may share it, or may have run it again since. */
import type { Graph } from '../graph.ts';
import type { StagePlan } from '../plan.ts';
import { hasEnded, type Run, type StageResult, type StageRun, type Totals } from '../records.ts';
import { counts, memberOf, standingOf } from './membership.ts';
import { needOf } from './needs.ts';

export function resultOf(
  graph: Graph,
  run: Run,
  plan: StagePlan,
  key: string,
  stage: StageRun | undefined,
): StageResult {
  const blank = { name: plan.name, key, generation: 0, attempts: 0, queuedMs: 0, runningMs: 0 };
  const yetToJoin = run.state === 'queued' || (run.state === 'running' && !run.expanded);
  const untouched: StageResult = { ...blank, state: yetToJoin ? 'waiting' : 'skipped' };
  if (!stage) return untouched;

  const { generation, state, attempts, reason, readyAt, startedAt, endedAt, queuedMs, runningMs } =
    stage;
  const own = {
    ...blank,
    warning: stage.warning,
    generation,
    state,
    attempts,
    reason,
    readyAt,
    startedAt,
    endedAt,
    queuedMs,
    runningMs,
  };
  const need = needOf(graph, run, plan.name);
  const { failure } = run;
  if (failure?.key === key) {
    const seen =
      failure.generation === generation ? own : { ...blank, generation: failure.generation };
    return { ...seen, state: 'aborted', attempts: failure.attempts, reason: failure.reason };
  }
  if (memberOf(stage, need)) return own;

  const { success } = stage;
  if (success && counts(success, need)) {
    const done = {
      generation: success.generation,
      attempts: success.attempts,
      state: 'succeeded' as const,
    };
    if (success.at > run.since) return { ...own, ...done, reason: undefined };
    if (success.digest === plan.digest) return { ...blank, ...done, reused: true };
    const changed = `Its definition has changed since it ran. To run it again, use --from ${plan.name}.`;
    return { ...blank, ...done, reused: true, changed: true, reason: changed };
  }
  if (yetToJoin || run.state === 'skipped') return untouched;
  if (run.state === 'succeeded') {
    // Another run has reopened it since, or this run never needed it.
    const { succeededIn } = stage;
    return succeededIn && !success
      ? { ...blank, generation: succeededIn, state: 'succeeded' }
      : untouched;
  }
  if (!hasEnded(state)) {
    if (attempts === 0) return untouched;
    return { ...own, state: 'cancelled', reason: 'It goes on for another run that needs it.' };
  }
  if (state === 'succeeded') return untouched;
  const blocks = run.failure && standingOf(stage, need) === 'aborted';
  return blocks || (endedAt ?? 0) > run.since ? own : untouched;
}

/** What a run itself cost: reused stages add nothing. */
export function totalsOf(results: StageResult[]): Totals {
  const totals: Totals = { stages: {}, attempts: 0, retries: 0, queuedMs: 0, runningMs: 0 };
  for (const result of results) {
    totals.stages[result.state] = (totals.stages[result.state] ?? 0) + 1;
    if (result.reused) continue;
    totals.attempts += result.attempts;
    totals.retries += Math.max(0, result.attempts - 1);
    totals.queuedMs += result.queuedMs;
    totals.runningMs += result.runningMs;
  }
  return totals;
}
