/** Everything that each function may do, in one place. */
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { EVENT_SOURCE } from '../core/events.ts';
import type { ClusterPlan } from '../core/plan.ts';
import { OWNER_TAG, type TIMEOUT_SECONDS } from '../core/settings.ts';
import { arnsIn } from './arns.ts';
import type { Data } from './data.ts';

export type EngineFunction = keyof typeof TIMEOUT_SECONDS;

export interface Reach {
  namespace: string;
  clusters: ClusterPlan[];
  /** The roles that a launch hands to EMR. */
  launchRoleArns: string[];
  data: Data;
  eventBusArn: string;
  machineNames: { job: string; stage: string };
}

/** Nothing, when there is no resource to allow it on. */
function allow(
  service: string,
  actions: string[],
  resources: string[],
  equals?: Record<string, string | string[]>,
): PolicyStatement[] {
  if (resources.length === 0) return [];
  return [
    new PolicyStatement({
      actions: actions.map((action) => `${service}:${action}`),
      resources,
      conditions: equals && { StringEquals: equals },
    }),
  ];
}

const EMR = 'elasticmapreduce';
const SERVERLESS = 'emr-serverless';

export function permissionsOf(scope: Construct, reach: Reach) {
  const { namespace, clusters, data, machineNames } = reach;
  const arn = arnsIn(scope);
  const anyCluster = [arn.cluster('*')];
  const ownedByUs = { [`aws:ResourceTag/${OWNER_TAG}`]: namespace };
  const machines = Object.values(machineNames);
  const table = (...actions: string[]) => allow('dynamodb', actions, [data.table.tableArn]);

  const everyFunction = [
    ...table('GetItem', 'BatchGetItem', 'Query', 'PutItem', 'DeleteItem'),
    ...allow('events', ['PutEvents'], [reach.eventBusArn], { 'events:source': EVENT_SOURCE }),
    // The task token is the credential: these two actions take no resource.
    ...allow('states', ['SendTaskSuccess'], ['*']),
  ];
  const startExecutions = [
    ...allow('states', ['StartExecution'], machines.map(arn.machine)),
    ...allow('states', ['DescribeExecution'], machines.map(arn.executionsOf)),
    ...allow('states', ['SendTaskFailure'], ['*']),
  ];
  const listClusters = allow(EMR, ['ListClusters'], ['*']);
  const terminateOurs = allow(EMR, ['TerminateJobFlows'], anyCluster, ownedByUs);
  // Not held to the pipeline's clusters: a deploy may remove one while a step is live on it.
  const readSteps = [
    ...allow(EMR, ['ListSteps', 'DescribeStep', 'DescribeCluster'], anyCluster),
    ...allow(SERVERLESS, ['GetJobRun'], [arn.jobRunsOf('*')]),
  ];
  const stepLogs = clusters.map((cluster) => {
    if (cluster.kind === 'serverless')
      return arn.logs(`applications/${cluster.applicationId}/jobs`);
    return arn.logs(`${cluster.kind === 'id' ? cluster.id : 'j-*'}/steps`);
  });
  const readLogs = [
    ...allow('s3', ['GetObject'], [data.objectsIn('evidence'), ...stepLogs]),
    // Without this, S3 answers "denied" for an object that is merely not there yet.
    ...allow('s3', ['ListBucket'], [data.bucket.bucketArn]),
  ];

  const engine: Record<EngineFunction, PolicyStatement[]> = {
    addStep: [
      ...everyFunction,
      ...listClusters,
      ...allow(EMR, ['ListSteps', 'DescribeCluster'], anyCluster),
      ...allow(SERVERLESS, ['ListJobRuns'], [arn.application('*')]),
      ...clusters.flatMap((cluster) => addWork(scope, cluster, reach)),
    ],
    pollStep: [
      ...everyFunction,
      ...readSteps,
      ...allow(EMR, ['CancelSteps'], anyCluster),
      ...allow(SERVERLESS, ['CancelJobRun'], [arn.jobRunsOf('*')], ownedByUs),
    ],
    coordinator: [...everyFunction, ...startExecutions, ...terminateOurs, ...readLogs],
    tick: [
      ...everyFunction,
      ...startExecutions,
      ...listClusters,
      ...terminateOurs,
      ...readSteps,
      ...allow('dynamodb', ['Query'], [data.indexArn]),
      ...allow('states', ['ListExecutions'], machines.map(arn.machine)),
    ],
    wake: everyFunction,
  };

  const deploy = [
    ...table('GetItem', 'BatchGetItem', 'Query', 'PutItem'),
    ...allow('dynamodb', ['Query'], [data.indexArn]),
    ...listClusters,
    ...terminateOurs,
    ...allow('s3', ['PutObject'], [data.objectsIn('files')]),
    ...allow('states', ['ListExecutions'], machines.map(arn.machine)),
    ...allow('states', ['StopExecution'], machines.map(arn.executionsOf)),
  ];

  const reader = [
    ...table('GetItem', 'BatchGetItem', 'Query'),
    ...allow('dynamodb', ['Query'], [data.indexArn]),
    ...allow('states', ['DescribeExecution'], [arn.executionsOf(machineNames.job)]),
    ...listClusters,
    ...allow(EMR, ['DescribeCluster'], anyCluster),
    ...allow(SERVERLESS, ['GetApplication'], [arn.application('*')]),
    ...allow(SERVERLESS, ['GetJobRun'], [arn.jobRunsOf('*')]),
    ...readLogs,
  ];
  return { engine, deploy, reader };
}

/** Running code is the power that matters, so it is held to what the pipeline names. */
function addWork(scope: Construct, cluster: ClusterPlan, reach: Reach): PolicyStatement[] {
  const arn = arnsIn(scope);
  const taggedAsOurs = { [`aws:RequestTag/${OWNER_TAG}`]: reach.namespace };
  switch (cluster.kind) {
    case 'id':
    case 'name':
      return allow(
        EMR,
        ['AddJobFlowSteps'],
        // IAM cannot select a cluster by its name.
        [arn.cluster(cluster.kind === 'id' ? cluster.id : '*')],
        cluster.executionRoleArn
          ? { [`${EMR}:ExecutionRoleArn`]: cluster.executionRoleArn }
          : undefined,
      );
    case 'launch':
      return [
        ...allow(EMR, ['RunJobFlow', 'AddTags'], ['*'], taggedAsOurs),
        ...allow(EMR, ['AddJobFlowSteps'], [arn.cluster('*')], {
          [`aws:ResourceTag/${OWNER_TAG}`]: reach.namespace,
        }),
        ...allow('iam', ['PassRole'], reach.launchRoleArns),
        // An account's first launch makes the role with which EMR cleans up after itself.
        ...allow(
          'iam',
          ['CreateServiceLinkedRole'],
          [arn.role(`aws-service-role/${EMR}.amazonaws.com*/AWSServiceRoleForEMRCleanup*`)],
        ),
      ];
    case 'serverless':
      return [
        ...allow(SERVERLESS, ['StartJobRun'], [arn.application(cluster.applicationId)]),
        // Starting a job run with tags takes the right to tag.
        ...allow(
          SERVERLESS,
          ['TagResource'],
          [arn.application(cluster.applicationId), arn.jobRunsOf(cluster.applicationId)],
          taggedAsOurs,
        ),
        ...allow('iam', ['PassRole'], [cluster.executionRoleArn], {
          'iam:PassedToService': `${SERVERLESS}.amazonaws.com`,
        }),
      ];
  }
}
