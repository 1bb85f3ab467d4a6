/** Reading EMR clusters. */
import type { ClusterState, ClusterSummary, ListClustersInput } from '@aws-sdk/client-emr';
import { unless } from '../adapters/sdk.ts';
import { budgeted } from '../budget.ts';
import type { Session } from '../session.ts';
import { type Fate, rejectionOf } from './backend.ts';

export const ACTIVE: ClusterState[] = ['STARTING', 'BOOTSTRAPPING', 'RUNNING', 'WAITING'];

const HOPELESS = ['VALIDATION_ERROR', 'BOOTSTRAP_FAILURE'];
/** EMR reports some shortages as validation errors. */
const SHORTAGE = /capacity|quota|limit ?exceeded|spot.?price|insufficient.?free/i;

/** Undefined while the cluster lives. */
export async function fateOf(session: Session, host: string): Promise<Fate | undefined> {
  const described = await unless(
    ['InvalidRequestException'],
    budgeted(session, 'DescribeCluster', () =>
      session.ports.emr.describeCluster({ ClusterId: host }),
    ),
  );
  if (!described)
    return { reason: `EMR knows no cluster ${host} in this account and Region.`, hopeless: false };
  const { State, StateChangeReason, ErrorDetails = [] } = described.Cluster?.Status ?? {};
  if (!State?.startsWith('TERMINAT')) return undefined;
  const { Code = 'no reason given', Message } = StateChangeReason ?? {};
  const details = ErrorDetails.map(({ ErrorCode }) => ErrorCode).join(' ');
  return {
    reason: `Cluster ${host} has ended (${Code})${Message ? `: ${Message}` : '.'}`,
    hopeless: HOPELESS.includes(Code) && !SHORTAGE.test(`${Message} ${details}`),
  };
}

/** A cluster that the stack may no longer even describe has left the pipeline, with its data. */
export async function isGone(session: Session, host: string): Promise<boolean> {
  try {
    return (await fateOf(session, host)) !== undefined;
  } catch (error) {
    if (rejectionOf(error) === 'denied') return true;
    throw error;
  }
}

export async function listClusters(
  session: Session,
  filter: ListClustersInput,
): Promise<ClusterSummary[]> {
  const clusters: ClusterSummary[] = [];
  let Marker: string | undefined;
  do {
    const page = await budgeted(session, 'ListClusters', () =>
      session.ports.emr.listClusters({ ...filter, Marker }),
    );
    clusters.push(...(page.Clusters ?? []));
    Marker = page.Marker;
  } while (Marker);
  return clusters;
}
