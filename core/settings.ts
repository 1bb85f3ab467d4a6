export interface Quota {
  burst: number;
  perSecond: number;
}

/** AWS's defaults, per account and Region. */
export const DEFAULT_QUOTAS = {
  AddJobFlowSteps: { burst: 10, perSecond: 0.5 },
  DescribeStep: { burst: 10, perSecond: 0.5 },
  ListSteps: { burst: 10, perSecond: 0.5 },
  CancelSteps: { burst: 10, perSecond: 0.5 },
  RunJobFlow: { burst: 10, perSecond: 0.5 },
  TerminateJobFlows: { burst: 10, perSecond: 0.5 },
  DescribeCluster: { burst: 10, perSecond: 1 },
  ListClusters: { burst: 20, perSecond: 0.5 },
  StartJobRun: { burst: 25, perSecond: 1 },
  CancelJobRun: { burst: 25, perSecond: 1 },
  ListJobRuns: { burst: 25, perSecond: 1 },
  GetJobRun: { burst: 50, perSecond: 10 },
} satisfies Record<string, Quota>;

export type Api = keyof typeof DEFAULT_QUOTAS;

/** Reaches every Lambda as JSON in `STEPWELL_SETTINGS`. */
export interface Settings {
  /** Unique to the deployment, in `[a-z0-9-]`, and the value of `OWNER_TAG` on its clusters. */
  namespace: string;
  table: string;
  jobMachineArn: string;
  stageMachineArn: string;
  eventBus: string;
  /** `s3://bucket/prefix`, with `files/` and `evidence/` under it. */
  storage?: string;
  /** What a launched cluster gets where its definition says nothing. */
  launchDefaults?: { ServiceRole?: string; JobFlowRole?: string; LogUri?: string };
  quotas?: Partial<Record<Api, Quota>>;
  /** Stepwell's part of each quota, above 0 and at most 1. */
  quotaShare: number;
  retentionDays: number;
}

export const DEFAULT_SETTINGS = { quotaShare: 0.5, retentionDays: 90 };

export const OWNER_TAG = 'stepwell:owner';

export const TIMEOUT_SECONDS = {
  addStep: 60,
  pollStep: 300,
  coordinator: 300,
  tick: 180,
  wake: 60,
};
