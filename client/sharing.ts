import type { Plan } from '../core/plan.ts';

const known = new WeakMap<Plan, Set<string>>();

/** The stages that belong to more than one job, found in one walk however many jobs there are. */
export function stagesOfSeveralJobs(plan: Plan): Set<string> {
  const shared = known.get(plan) ?? findShared(plan);
  known.set(plan, shared);
  return shared;
}

function findShared({ jobs, stages }: Plan): Set<string> {
  // Two jobs are enough to know of, so each list stops there.
  const claims = new Map<string, Plan['jobs']>();
  const inherited = new Map<string, Plan['jobs']>();
  const add = (to: typeof claims, stage: string, more: Plan['jobs']) =>
    to.set(stage, [...new Set([...(to.get(stage) ?? []), ...more])].slice(0, 2));
  for (const job of jobs) {
    for (const target of job.targets) add(job.ancestors ? inherited : claims, target, [job]);
  }
  for (const { name, needs } of stages.toReversed()) {
    const owners = inherited.get(name) ?? [];
    add(claims, name, owners);
    for (const parent of needs) add(inherited, parent, owners);
  }
  return new Set([...claims].flatMap(([name, owners]) => (owners.length > 1 ? name : [])));
}
