import { Duration } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import { LambdaInvoke } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import type { Construct } from 'constructs';

type Payload = Record<string, unknown>;

/** Room for a cold start, so that a function meets its own timeout before its task does. */
const GRACE_SECONDS = 30;

/** A task whose output is the function's reply. */
export function call(
  scope: Construct,
  name: string,
  lambdaFunction: IFunction,
  functionTimeoutSeconds: number,
  payload: Payload,
): LambdaInvoke {
  return new LambdaInvoke(scope, name, {
    lambdaFunction,
    payload: sfn.TaskInput.fromObject(payload),
    payloadResponseOnly: true,
    retryOnServiceExceptions: false,
    taskTimeout: sfn.Timeout.duration(Duration.seconds(functionTimeoutSeconds + GRACE_SECONDS)),
  });
}

/** A task that hands the function a `token`, and waits at no cost until it is answered. */
export function callAndWait(
  scope: Construct,
  name: string,
  lambdaFunction: IFunction,
  timeout: Duration,
  payload: Payload,
): LambdaInvoke {
  return new LambdaInvoke(scope, name, {
    lambdaFunction,
    integrationPattern: sfn.IntegrationPattern.WAIT_FOR_TASK_TOKEN,
    payload: sfn.TaskInput.fromObject({ ...payload, token: sfn.JsonPath.taskToken }),
    retryOnServiceExceptions: false,
    taskTimeout: sfn.Timeout.duration(timeout),
  });
}
