/** What a run must run, and what it can reuse. */
import { type Graph, reachable } from '../graph.ts';
import type { Run, StageRun } from '../records.ts';
import { type Need, standingOf } from './membership.ts';

export type Seeker = Pick<Run, 'id' | 'job' | 'epoch' | 'since' | 'rerun' | 'revives'>;

const followers = new WeakMap<Graph, Map<string, Set<string>>>();

function stagesFrom(graph: Graph, from: string): Set<string> {
  const known = followers.get(graph) ?? new Map<string, Set<string>>();
  followers.set(graph, known);
  const stages = known.get(from) ?? reachable([from], graph.children);
  known.set(from, stages);
  return stages;
}

const revived = new WeakMap<string[], Set<string>>();

function revives({ revives: names }: Seeker, stage: string): boolean {
  if (!Array.isArray(names)) return names === 'all';
  const known = revived.get(names) ?? new Set(names);
  revived.set(names, known);
  return known.has(stage);
}

export function needOf(graph: Graph, run: Seeker, stage: string): Need {
  const { rerun } = run;
  const named = rerun?.from !== undefined && stagesFrom(graph, rerun.from).has(stage);
  const selected = rerun && (named || rerun.force) ? rerun : undefined;
  const isFirst = rerun?.force ? graph.parents(stage).length === 0 : stage === rerun?.from;
  return {
    run: run.id,
    epoch: run.epoch,
    job: run.job,
    since: run.since,
    reviveUpTo: revives(run, stage) ? run.since : selected?.since,
    rerunUpTo: selected && (isFirst ? selected.since : (selected.joinedAt ?? Infinity)),
    rerunsParents: selected && !isFirst,
    spareShared: !named && !graph.isTarget(stage),
  };
}

export interface Needs {
  /** To run, or to share with the runs that already need them. Parents come first. */
  join: string[];
  reuse: string[];
  /** Aborted, and not revived by this run. */
  aborted: string[];
}

/** Walks up from the targets. Above a success nothing is needed, and above a started stage only reruns. */
export function needsOf(
  graph: Graph,
  run: Seeker,
  recordOf: (stage: string) => StageRun | undefined,
): Needs {
  const wanted = new Set(graph.job.targets);
  const needs: Needs = { join: [], reuse: [], aborted: [] };
  for (const { name } of graph.stages.toReversed()) {
    if (!wanted.has(name)) continue;
    const record = recordOf(name);
    const standing = standingOf(record, needOf(graph, run, name));
    if (standing === 'done') needs.reuse.push(name);
    else if (standing === 'aborted') needs.aborted.push(name);
    else {
      needs.join.push(name);
      const started = record?.execution || record?.ticket;
      for (const parent of graph.parents(name)) {
        if (!started || needOf(graph, run, parent).rerunUpTo !== undefined) wanted.add(parent);
      }
    }
  }
  needs.join.reverse();
  return needs;
}
