import { ArnFormat, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';

/** ARNs in the stack's own account and Region. */
export function arnsIn(scope: Construct) {
  const stack = Stack.of(scope);
  const states = (resource: string, resourceName: string) =>
    stack.formatArn({
      service: 'states',
      resource,
      resourceName,
      arnFormat: ArnFormat.COLON_RESOURCE_NAME,
    });
  const application = (id: string) =>
    stack.formatArn({ service: 'emr-serverless', resource: '/applications', resourceName: id });
  return {
    machine: (name: string) => states('stateMachine', name),
    executionsOf: (machine: string) => states('execution', `${machine}:*`),
    cluster: (id: string) =>
      stack.formatArn({ service: 'elasticmapreduce', resource: 'cluster', resourceName: id }),
    application,
    /** Objects whose keys hold this path, in whichever bucket a cluster's owner keeps its logs. */
    logs: (path: string) => `arn:${stack.partition}:s3:::*/${path}/*`,
    jobRunsOf: (id: string) => `${application(id)}/jobruns/*`,
    role: (path: string) =>
      stack.formatArn({ service: 'iam', region: '', resource: 'role', resourceName: path }),
    ec2: (resource: string, resourceName: string) =>
      stack.formatArn({ service: 'ec2', account: '*', resource, resourceName }),
  };
}
