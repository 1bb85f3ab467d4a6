/** All that a handler can touch. The AWS ports have the exact shapes of AWS's own API. */
import type * as Emr from '@aws-sdk/client-emr';
import type * as Serverless from '@aws-sdk/client-emr-serverless';
import type * as Bus from '@aws-sdk/client-eventbridge';
import type * as Sfn from '@aws-sdk/client-sfn';
import type { Settings } from '../core/settings.ts';
import type { Table } from './adapters/table.ts';

/** A failure is an Error whose `name` is AWS's error code. */
export type Call<Input, Output> = (
  input: Input,
  options?: { abortSignal?: AbortSignal },
) => Promise<Output>;

export interface EmrApi {
  addJobFlowSteps: Call<Emr.AddJobFlowStepsInput, Emr.AddJobFlowStepsOutput>;
  listSteps: Call<Emr.ListStepsInput, Emr.ListStepsOutput>;
  describeStep: Call<Emr.DescribeStepInput, Emr.DescribeStepOutput>;
  cancelSteps: Call<Emr.CancelStepsInput, Emr.CancelStepsOutput>;
  describeCluster: Call<Emr.DescribeClusterInput, Emr.DescribeClusterOutput>;
  listClusters: Call<Emr.ListClustersInput, Emr.ListClustersOutput>;
  runJobFlow: Call<Emr.RunJobFlowInput, Emr.RunJobFlowOutput>;
  terminateJobFlows: Call<Emr.TerminateJobFlowsInput, unknown>;
}

export interface ServerlessApi {
  startJobRun: Call<Serverless.StartJobRunRequest, Serverless.StartJobRunResponse>;
  getJobRun: Call<Serverless.GetJobRunRequest, Serverless.GetJobRunResponse>;
  listJobRuns: Call<Serverless.ListJobRunsRequest, Serverless.ListJobRunsResponse>;
  cancelJobRun: Call<Serverless.CancelJobRunRequest, Serverless.CancelJobRunResponse>;
}

export interface StatesApi {
  startExecution: Call<Sfn.StartExecutionInput, Sfn.StartExecutionOutput>;
  describeExecution: Call<Sfn.DescribeExecutionInput, Sfn.DescribeExecutionOutput>;
  listExecutions: Call<Sfn.ListExecutionsInput, Sfn.ListExecutionsOutput>;
  sendTaskSuccess: Call<Sfn.SendTaskSuccessInput, unknown>;
  sendTaskFailure: Call<Sfn.SendTaskFailureInput, unknown>;
}

export interface BusApi {
  putEvents: Call<Bus.PutEventsRequest, Bus.PutEventsResponse>;
}

/** S3, for logs and evidence. */
export interface Objects {
  /** `range` is an HTTP range, such as `bytes=-65536`. Resolves to undefined if there is no object. */
  read: Call<{ uri: string; range?: string }, Uint8Array | undefined>;
}

export interface Clock {
  now(): number;
  sleep(ms: number): Promise<void>;
  /** A signal that aborts after `ms`. Its timer keeps no process alive. */
  timeout(ms: number): AbortSignal;
}

export interface Ports {
  settings: Settings;
  table: Table;
  emr: EmrApi;
  serverless: ServerlessApi;
  states: StatesApi;
  bus: BusApi;
  objects: Objects;
  clock: Clock;
  /** Twelve random hexadecimal digits. */
  newId(): string;
  /** Writes one JSON line. */
  log(entry: Record<string, unknown>): void;
}
