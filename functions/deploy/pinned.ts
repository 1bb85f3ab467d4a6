import type { Plan } from '../../core/plan.ts';
import { REACH_LISTS, REACH_SEPARATOR, reachOf } from '../../core/reach.ts';
import { identify, type Kind } from '../adapters/layout.ts';
import { Store } from '../adapters/store.ts';
import type { Ports } from '../ports.ts';

/** Of the 4,096 bytes that CloudFormation takes in a reply. */
const MOST_BYTES = 3_400;

/**
 * What the functions must go on reaching once `plan` is current: its clusters, and those of every
 * plan that live work pins. The outgoing plan counts too, since a run may be starting on it now.
 */
export async function pinnedReach({ table, settings }: Ports, plan: Plan) {
  const store = new Store(table);
  const live = (await table.due(Number.MAX_SAFE_INTEGER)).map(identify);
  const idsOf = (wanted: Kind) => live.filter(({ kind }) => kind === wanted).map(({ id }) => id);
  const hashes = new Set([
    (await store.current())?.hash,
    ...(await store.many('run', idsOf('run'))).map((run) => run?.plan),
    // A shared stage keeps the plan of the run that made it ready, which may have ended since.
    ...(await store.stageRuns(idsOf('stage'))).map((stage) => stage?.source?.plan),
  ]);
  const clusters = [...plan.clusters];
  for (const hash of hashes) if (hash) clusters.push(...(await store.deployment(hash)).clusters);

  const [, partition = '', , region = '', account = ''] = settings.jobMachineArn.split(':');
  const reach = reachOf(clusters, { partition, region, account });
  // A statement needs a resource, and no state machine is a cluster, an application or a role.
  const nothing = settings.jobMachineArn;
  const attributes = Object.fromEntries(
    REACH_LISTS.map((list) => [list, reach[list].join(REACH_SEPARATOR) || nothing]),
  );
  if (JSON.stringify(attributes).length > MOST_BYTES) {
    throw new Error(
      'This pipeline, the last one and those of live runs name more clusters than fit in a ' +
        'policy: about 35 ids, or 12 Serverless applications. Split it between stacks.',
    );
  }
  return attributes;
}
