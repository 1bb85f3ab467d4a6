import { type Graph, graphOf, stageOf } from '../../core/graph.ts';
import { stageKey } from '../../core/names.ts';
import type { Deployment, Run, StageRun } from '../../core/records.ts';
import type { RunRef } from '../../core/rules/effects.ts';
import type { Need } from '../../core/rules/membership.ts';
import { needOf } from '../../core/rules/needs.ts';
import { refOf } from '../../core/rules/run.ts';
import type { Session } from '../session.ts';

/** A run, with the graph that it pinned. */
export interface RunContext {
  run: Run;
  ref: RunRef;
  plan: Deployment;
  graph: Graph;
  keyOf(stage: string): string;
  needOf(stage: string): Need;
}

export async function contextOf(session: Session, run: Run): Promise<RunContext> {
  const plan = await session.store.deployment(run.plan);
  const graph = graphOf(plan, run.job);
  const keys = new Map<string, string>();
  return {
    run,
    ref: refOf(run),
    plan,
    graph,
    keyOf(stage) {
      const key = keys.get(stage) ?? stageKey(plan, stageOf(plan, stage), run);
      keys.set(stage, key);
      return key;
    },
    needOf: (stage) => needOf(graph, run, stage),
  };
}

/** Undefined if that epoch of the run has ended. */
export async function liveContext(session: Session, ref: RunRef): Promise<RunContext | undefined> {
  const run = await session.read('run', ref.run);
  const live = run?.epoch === ref.epoch && (run.state === 'running' || run.state === 'stopping');
  return live ? contextOf(session, run) : undefined;
}

export const readStages = (session: Session, context: RunContext, names: string[]) =>
  session.readMany('stage', names.map(context.keyOf));

/**
 * Reads stages from the last to the first, starting `cursor` from the end, until one holds things
 * up. A waiter watches just that one, which keeps the cost of any fan-in linear.
 */
export async function firstHolding(
  session: Session,
  context: RunContext,
  stages: string[],
  cursor: number,
  holds: (name: string, stage: StageRun | undefined) => boolean,
): Promise<number> {
  for (
    let from = cursor, size = 1;
    from < stages.length;
    from += size, size = Math.min(size * 4, 256)
  ) {
    const length = Math.min(size, stages.length - from);
    const names = Array.from({ length }, (_, offset) => stages.at(-1 - from - offset) ?? '');
    const records = await readStages(session, context, names);
    const found = names.findIndex((name, offset) => holds(name, records[offset]));
    if (found >= 0) return from + found;
  }
  return stages.length;
}
