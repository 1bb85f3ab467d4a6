/** The clusters that plans name, as the lists of ARNs that IAM policies are made from. */
import type { ClusterPlan } from './plan.ts';

export const REACH_LISTS = [
  'Clusters',
  /** Those whose steps must run under one of `RuntimeRoles`. */
  'RoleClusters',
  'RuntimeRoles',
  'Applications',
  'JobRuns',
  'JobRoles',
] as const;

export type Reach = Record<(typeof REACH_LISTS)[number], string[]>;

export interface Home {
  partition: string;
  region: string;
  account: string;
}

/** Launched clusters are left out: a policy knows them by their tag. */
export function reachOf(clusters: ClusterPlan[], { partition, region, account }: Home): Reach {
  const arn = (service: string, resource: string) =>
    `arn:${partition}:${service}:${region}:${account}:${resource}`;
  const reach: Reach = {
    Clusters: [],
    RoleClusters: [],
    RuntimeRoles: [],
    Applications: [],
    JobRuns: [],
    JobRoles: [],
  };
  const add = (list: keyof Reach, entry: string) => {
    if (!reach[list].includes(entry)) reach[list].push(entry);
  };
  for (const cluster of clusters) {
    if (cluster.kind === 'serverless') {
      const application = arn('emr-serverless', `/applications/${cluster.applicationId}`);
      add('Applications', application);
      add('JobRuns', `${application}/jobruns/*`);
      add('JobRoles', cluster.executionRoleArn);
    } else if (cluster.kind !== 'launch') {
      // IAM cannot select a cluster by its name.
      const host = arn('elasticmapreduce', `cluster/${cluster.kind === 'id' ? cluster.id : '*'}`);
      add(cluster.executionRoleArn ? 'RoleClusters' : 'Clusters', host);
      if (cluster.executionRoleArn) add('RuntimeRoles', cluster.executionRoleArn);
    }
  }
  return reach;
}

/** Joins a list into one attribute of a custom resource. No ARN holds it, unlike a comma. */
export const REACH_SEPARATOR = ' ';
