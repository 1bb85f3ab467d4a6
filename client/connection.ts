/** All that the client needs of a deployed stack or the embedded runtime. Plain JSON in and out. */
import type { Command, CommandReply, JobInput } from '../core/messages.ts';
import type { Settings } from '../core/settings.ts';
import type { Table } from '../functions/adapters/table.ts';

export interface Connection {
  target: Target;
  settings: Settings;
  table: TableReader;
  /** Starts an execution of the Job machine. The name is never used twice. */
  startExecution(name: string, input: JobInput): Promise<void>;
  /** Resolves to undefined while the execution is not yet visible. */
  describeExecution(name: string): Promise<ExecutionStatus | undefined>;
  /** Invokes the coordinator. */
  send(command: Command): Promise<CommandReply>;
  readLog(request: LogRequest): Promise<LogBytes>;
  /** Lets go of the stack or runtime. Live runs go on. */
  close(): Promise<void>;
}

export type TableReader = Pick<Table, 'get' | 'getMany' | 'query' | 'due'>;

export interface Target {
  kind: 'stack' | 'local';
  /** The stack's name, or the pipeline file's path. */
  name: string;
  /** Set when steps run on real EMR, so that there are pages of AWS's console to link to. */
  region?: string;
}

export interface ExecutionStatus {
  /** As Step Functions names it: RUNNING, SUCCEEDED, FAILED, TIMED_OUT or ABORTED. */
  status: string;
  error?: string;
  cause?: string;
}

export type LogStream = 'stdout' | 'stderr';

export interface LogRequest {
  /** The attempt's cluster (`j-…`) or Serverless application, and its step or job run. */
  host: string;
  stepId: string;
  stream: LogStream;
  /** In bytes. A negative offset counts from the end, and stops at the start. */
  offset: number;
  /** The most bytes to return. */
  limit: number;
}

export type LogBytes =
  /** `size` is the whole log's length so far, and `offset` is where `base64` begins in it. */
  | { base64: string; offset: number; size: number }
  /** Why there is nothing to read, for a person. */
  | { missing: string };

/** What is left out comes from the AWS SDK's usual places. */
export interface AwsOptions {
  region?: string;
  profile?: string;
  credentials?: AwsCredentials | (() => Promise<AwsCredentials>);
}

interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

export interface StackOptions extends AwsOptions {
  /** @default $STEPWELL_STACK, or `Stepwell` */
  stack?: string;
}
