/** Whether the pipeline's clusters and schedules are fit for use, and how to mend them. */
import { DescribeClusterCommand, EMRClient, paginateListClusters } from '@aws-sdk/client-emr';
import { EMRServerlessClient, GetApplicationCommand } from '@aws-sdk/client-emr-serverless';
import type { ClusterPlan, Plan } from '../core/plan.ts';
import { listOf, quote } from '../core/wording.ts';
import { errorMessage, errorName, REQUEST_LIMITS } from '../functions/adapters/sdk.ts';
import { Store } from '../functions/adapters/store.ts';
import { explainAwsError } from './aws-errors.ts';
import type { Connection } from './connection.ts';
import { count } from './wording.ts';

export interface Finding {
  level: 'ok' | 'warning' | 'problem';
  subject: string;
  message: string;
  fix?: string;
}

type Note = Omit<Finding, 'subject'>;

const ACTIVE = ['STARTING', 'BOOTSTRAPPING', 'RUNNING', 'WAITING'] as const;
const MOST_CONCURRENT_STEPS = 256;
/** The tick comes once a minute. */
const OVERDUE_MS = 3 * 60_000;

export async function checkCluster(plan: Plan, cluster: ClusterPlan): Promise<Finding[]> {
  const notes = await notesOn(plan, cluster).catch((error): Note[] => {
    const unknown = /^(InvalidRequest|ResourceNotFound|Validation)Exception$/.test(
      errorName(error),
    );
    const fix = unknown ? 'Check its id in the pipeline, and the Region.' : undefined;
    const message = (!unknown && explainAwsError(error)) || errorMessage(error);
    return [{ level: 'problem', message, fix }];
  });
  return notes.map((note) => ({ ...note, subject: `cluster ${cluster.name}` }));
}

async function notesOn(plan: Plan, cluster: ClusterPlan): Promise<Note[]> {
  const client = new EMRClient(REQUEST_LIMITS);
  const width = widthOn(plan, cluster);
  if (cluster.kind === 'launch')
    return [{ level: 'ok', message: 'launched when a stage needs it' }];
  if (cluster.kind === 'serverless') return [await applicationNote(cluster.applicationId)];
  if (cluster.kind === 'id') return clusterNotes(client, cluster.id, width);

  const active = [];
  for await (const page of paginateListClusters({ client }, { ClusterStates: [...ACTIVE] })) {
    active.push(...(page.Clusters ?? []));
  }
  const ids = active.flatMap(({ Id, Name }) => (Id && Name === cluster.clusterName ? Id : []));
  if (ids[0] && ids.length === 1) return clusterNotes(client, ids[0], width);
  const name = quote(cluster.clusterName);
  const others = listOf(active.map(({ Name }) => quote(Name ?? ''))) || 'none';
  return [
    ids.length
      ? {
          level: 'problem',
          message: `${ids.length} active clusters are named ${name}: ${listOf(ids)}`,
          fix: 'Terminate all but one, or give its id in the pipeline.',
        }
      : {
          level: 'problem',
          message: `no active cluster is named ${name} (active: ${others})`,
          fix: 'Start one of that name, or change the name in the pipeline.',
        },
  ];
}

async function clusterNotes(client: EMRClient, id: string, width: number): Promise<Note[]> {
  const { Cluster = {} } = await client.send(new DescribeClusterCommand({ ClusterId: id }));
  const { Status, StepConcurrencyLevel: level = 1, LogUri } = Cluster;
  if (!ACTIVE.some((state) => state === Status?.State)) {
    const fix = 'Give a live one. With `name:` in place of `id:`, its replacements are followed.';
    return [{ level: 'problem', message: `${id} is ${Status?.State}`, fix }];
  }
  const notes: Note[] = [{ level: 'ok', message: `${id} is ${Status?.State}` }];
  const wanted = Math.min(width, MOST_CONCURRENT_STEPS);
  if (level < wanted) {
    notes.push({
      level: 'warning',
      message: `it runs ${count(level, 'step')} at a time, and ${width} stages could run side by side`,
      fix: `aws emr modify-cluster --cluster-id ${id} --step-concurrency-level ${wanted}`,
    });
  }
  if (!LogUri) {
    notes.push({
      level: 'warning',
      message: 'it keeps no logs in S3, so `stepwell logs` has none to show',
      fix: 'Give it a log URI when you next launch it.',
    });
  }
  return notes;
}

async function applicationNote(applicationId: string): Promise<Note> {
  const client = new EMRServerlessClient(REQUEST_LIMITS);
  const { application } = await client.send(new GetApplicationCommand({ applicationId }));
  const message = `${applicationId} is ${application?.state}`;
  if (application?.state === 'TERMINATED' || application?.type?.toLowerCase() !== 'spark') {
    const fix = 'Give the id of a live Spark application.';
    return { level: 'problem', message: `${message}, of type ${application?.type}`, fix };
  }
  if (
    application.state?.startsWith('START') ||
    application.autoStartConfiguration?.enabled !== false
  ) {
    return { level: 'ok', message };
  }
  const fix = `aws emr-serverless start-application --application-id ${applicationId}`;
  return { level: 'problem', message: `${message}, and does not start by itself`, fix };
}

/** The most stages of the cluster that stand at one depth of the graph. */
function widthOn({ stages }: Plan, { name }: ClusterPlan): number {
  const depths = new Map<string, number>();
  const widths: number[] = [];
  for (const stage of stages) {
    const depth = stage.needs.reduce((most, up) => Math.max(most, (depths.get(up) ?? 0) + 1), 0);
    depths.set(stage.name, depth);
    if (stage.cluster === name) widths[depth] = (widths[depth] ?? 0) + 1;
  }
  return widths.reduce((most, width) => Math.max(most, width), 0);
}

export async function checkSchedules({ table }: Connection, plan: Plan): Promise<Finding[]> {
  const jobs = plan.jobs.flatMap(({ name, schedule }) => (schedule ? name : []));
  const lanes = (await new Store(table).lanes(jobs)).flatMap((lane) => lane ?? []);
  const notes = lanes.flatMap(({ job, setAside }): Note[] => {
    const fix = 'Mend the schedule, and deploy.';
    return setAside
      ? [{ level: 'problem', message: `${job} is set aside: ${setAside.reason}`, fix }]
      : [];
  });
  const late = lanes.filter(
    ({ schedule, paused }) => !paused && (schedule?.nextAt ?? Infinity) < Date.now() - OVERDUE_MS,
  );
  if (late.length) {
    notes.push({
      level: 'problem',
      message: `${listOf(late.map(({ job }) => job))} should have fired minutes ago`,
      fix: "See that the stack's once-a-minute rule is enabled, and read the tick's logs.",
    });
  }
  if (jobs.length && !notes.length)
    notes.push({ level: 'ok', message: 'none is late or set aside' });
  return notes.map((note) => ({ ...note, subject: 'schedules' }));
}
