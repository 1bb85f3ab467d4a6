/** The rules that relate a stage to its parents. */
import type { ClusterPlan, Per } from '../plan.ts';
import { quote } from '../wording.ts';
import type { Report } from './report.ts';
import type { Draft } from './stages.ts';
import { combine, type Uses } from './uses.ts';

/** A child runs once in its span, so that span must lie within a single span of its parent. */
const LIES_WITHIN: Record<Per, Per[]> = {
  exact: ['exact', 'hour', 'day', 'week', 'month'],
  hour: ['hour', 'day', 'week', 'month'],
  day: ['day', 'week', 'month'],
  week: ['week'],
  month: ['month'],
};

export interface Linked extends Draft {
  /** What its own templates and its ancestors' read. */
  inherited: Uses;
}

/** Takes the stages parents first, and gives each what it inherits. */
export function linkStages(
  ordered: Draft[],
  clusters: Map<string, ClusterPlan | undefined>,
  report: Report,
): Map<string, Linked> {
  const linked = new Map<string, Linked>();
  for (const draft of ordered) {
    const { name, plan } = draft;
    const parents = plan.needs.flatMap((need) => linked.get(need) ?? []);
    for (const { plan: parent } of parents) {
      if (
        !LIES_WITHIN[plan.per].includes(parent.per) &&
        !report.hasUnreadable(['stages', parent.name])
      ) {
        const why =
          plan.per === 'week' && parent.per === 'month'
            ? 'a week can span two months'
            : 'its parent is finer';
        report.add(
          ['stages', name, 'per'],
          `This stage is per ${plan.per} and needs ${quote(parent.name)}, which is per ${parent.per}: ${why}, so it could not tell which result to use. Give both the same "per".`,
        );
      }
      if (
        parent.output &&
        parent.cluster !== plan.cluster &&
        clusters.get(plan.cluster)?.kind === 'serverless'
      ) {
        report.add(
          ['stages', name, 'needs'],
          `${quote(parent.name)} keeps its output on its cluster, which EMR Serverless cannot read. Have it write to S3.`,
        );
      }
    }
    const inherited = combine([draft.uses, ...parents.map((parent) => parent.inherited)]);
    plan.params = [...inherited.params.keys()].sort();
    plan.usesInterval = inherited.interval !== undefined;
    linked.set(name, { ...draft, inherited });
  }
  return linked;
}
