/** Everything that each function may do, in one place. */
import { Stack } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { EVENT_SOURCE } from '../core/events.ts';
import type { ClusterPlan } from '../core/plan.ts';
import { type Reach, reachOf } from '../core/reach.ts';
import { OWNER_TAG, type TIMEOUT_SECONDS } from '../core/settings.ts';
import { arnsIn } from './arns.ts';
import type { Data } from './data.ts';

export type EngineFunction = keyof typeof TIMEOUT_SECONDS;

export interface Surroundings {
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

const READ_STEPS = ['ListSteps', 'DescribeStep', 'DescribeCluster'];
const FIND_STEPS = ['ListSteps', 'DescribeCluster'];
const STEP_ACTIONS = {
  addStep: ['AddJobFlowSteps', ...FIND_STEPS],
  pollStep: [...READ_STEPS, 'CancelSteps'],
  tick: READ_STEPS,
};

export function permissionsOf(scope: Construct, surroundings: Surroundings) {
  const { namespace, clusters, data, machineNames, eventBusArn } = surroundings;
  const arn = arnsIn(scope);
  const anyCluster = [arn.cluster('*')];
  const ownedByUs = { [`aws:ResourceTag/${OWNER_TAG}`]: namespace };
  const machines = Object.values(machineNames);
  const table = (...actions: string[]) => allow('dynamodb', actions, [data.table.tableArn]);

  const everyFunction = [
    ...table('GetItem', 'Query', 'PutItem', 'DeleteItem'),
    new PolicyStatement({
      actions: ['events:PutEvents'],
      resources: [eventBusArn],
      // AWS lists this key as one with many values, which plain StringEquals is not meant for.
      conditions: { 'ForAllValues:StringEquals': { 'events:source': EVENT_SOURCE } },
    }),
    // The task token is the credential: these two actions take no resource.
    ...allow('states', ['SendTaskSuccess'], ['*']),
  ];
  const allButWake = [...everyFunction, ...table('BatchGetItem')];
  const startExecutions = [
    ...allow('states', ['StartExecution'], machines.map(arn.machine)),
    ...allow('states', ['DescribeExecution'], machines.map(arn.executionsOf)),
    ...allow('states', ['SendTaskFailure'], ['*']),
  ];
  const listClusters = allow(EMR, ['ListClusters'], ['*']);
  const terminateOurs = allow(EMR, ['TerminateJobFlows'], anyCluster, ownedByUs);
  const named = workOn(reachOf(clusters, Stack.of(scope)), namespace);
  // Always granted: a cluster that was launched may outlive its place in the pipeline.
  const onLaunched = (name: keyof typeof STEP_ACTIONS) =>
    allow(EMR, STEP_ACTIONS[name], anyCluster, ownedByUs);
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
      ...allButWake,
      ...listClusters,
      ...named.addStep,
      ...onLaunched('addStep'),
      ...(clusters.some(({ kind }) => kind === 'launch') ? launching(scope, surroundings) : []),
    ],
    pollStep: [...allButWake, ...named.pollStep, ...onLaunched('pollStep')],
    coordinator: [...allButWake, ...startExecutions, ...terminateOurs, ...readLogs],
    tick: [
      ...allButWake,
      ...startExecutions,
      ...listClusters,
      ...terminateOurs,
      ...named.tick,
      ...onLaunched('tick'),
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

/** What the functions may do on the clusters and applications that plans name. */
export function workOn(reach: Reach, namespace: string) {
  const { Clusters, RoleClusters, RuntimeRoles, Applications, JobRuns, JobRoles } = reach;
  const taggedAsOurs = { [`aws:RequestTag/${OWNER_TAG}`]: namespace };
  const follow = (actions: string[]) => [
    ...allow(EMR, actions, Clusters),
    ...allow(EMR, actions, RoleClusters),
    ...allow(SERVERLESS, ['GetJobRun'], JobRuns),
  ];
  return {
    addStep: [
      ...allow(EMR, STEP_ACTIONS.addStep, Clusters),
      ...allow(EMR, FIND_STEPS, RoleClusters),
      ...allow(EMR, ['AddJobFlowSteps'], RoleClusters, {
        [`${EMR}:ExecutionRoleArn`]: RuntimeRoles,
      }),
      ...allow(SERVERLESS, ['StartJobRun', 'ListJobRuns'], Applications),
      // Starting a job run with tags takes the right to tag.
      ...allow(SERVERLESS, ['TagResource'], Applications, taggedAsOurs),
      ...allow(SERVERLESS, ['TagResource'], JobRuns, taggedAsOurs),
      ...allow('iam', ['PassRole'], JobRoles, {
        'iam:PassedToService': `${SERVERLESS}.amazonaws.com`,
      }),
    ],
    pollStep: [
      ...follow(STEP_ACTIONS.pollStep),
      ...allow(SERVERLESS, ['CancelJobRun'], JobRuns, {
        [`aws:ResourceTag/${OWNER_TAG}`]: namespace,
      }),
    ],
    tick: follow(STEP_ACTIONS.tick),
  };
}

function launching(scope: Construct, { namespace, launchRoleArns }: Surroundings) {
  const cleanupRole = `aws-service-role/${EMR}.amazonaws.com*/AWSServiceRoleForEMRCleanup*`;
  return [
    ...allow(EMR, ['RunJobFlow', 'AddTags'], ['*'], { [`aws:RequestTag/${OWNER_TAG}`]: namespace }),
    ...allow('iam', ['PassRole'], launchRoleArns),
    // An account's first launch makes the role with which EMR cleans up after itself.
    ...allow('iam', ['CreateServiceLinkedRole'], [arnsIn(scope).role(cleanupRole)]),
  ];
}
