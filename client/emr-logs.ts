/** Steps' and job runs' logs, which EMR copies to S3, whole and gzipped, every few minutes. */
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { engineOf } from '../core/names.ts';
import { emrApi } from '../functions/adapters/emr.ts';
import { s3Objects } from '../functions/adapters/s3.ts';
import { errorMessage } from '../functions/adapters/sdk.ts';
import { serverlessApi } from '../functions/adapters/serverless.ts';
import type { AwsOptions, Connection, LogRequest } from './connection.ts';
import { keep } from './keep.ts';

const LARGEST_LOG_BYTES = 256 * 1024 * 1024;
/** Pages of one log are cut from one download. */
const FRESH_MS = 30_000;
const KEPT = { logs: 4, folders: 256 };

type Found = Buffer | string;

export function emrLogReader(aws: AwsOptions = {}): Connection['readLog'] {
  const [emr, serverless, objects] = [emrApi(aws), serverlessApi(aws), s3Objects(aws)];
  const folders = new Map<string, string | undefined>();
  const logs = new Map<string, { at: number; found: Promise<Found> }>();

  async function folderOf(host: string, stepId: string): Promise<string | undefined> {
    if (engineOf(host) === 'emr') {
      const root = (await emr.describeCluster({ ClusterId: host })).Cluster?.LogUri;
      return root && `${root.replace(/\/$/, '')}/${host}/steps/${stepId}`;
    }
    const { jobRun } = await serverless.getJobRun({ applicationId: host, jobRunId: stepId });
    const monitoring = jobRun?.configurationOverrides?.monitoringConfiguration;
    const root = monitoring?.s3MonitoringConfiguration?.logUri;
    return root && `${root.replace(/\/$/, '')}/applications/${host}/jobs/${stepId}/SPARK_DRIVER`;
  }

  /** The log, or why it cannot be had. */
  async function download({ host, stepId, stream }: LogRequest): Promise<Found> {
    // Remembered, because each look-up counts against the account's EMR quota.
    if (!folders.has(stepId)) keep(folders, stepId, await folderOf(host, stepId), KEPT.folders);
    const folder = folders.get(stepId);
    if (!folder) return `${host} keeps no logs in S3. Give it a log URI to see them here.`;
    const uri = `${folder}/${stream}.gz`;
    const packed = await objects.read({ uri });
    if (!packed) return `${uri} is not there. EMR copies logs to S3 about every five minutes.`;
    return promisify(gunzip)(packed, { maxOutputLength: LARGEST_LOG_BYTES }).catch(
      () => `${uri} is damaged, or over 256 MB unpacked. Fetch it with \`aws s3 cp\`.`,
    );
  }

  return async (request) => {
    const key = `${request.stepId}/${request.stream}`;
    let entry = logs.get(key);
    if (!entry || Date.now() - entry.at > FRESH_MS) {
      const found = download(request).catch(
        (error) => `The log could not be read: ${errorMessage(error)}`,
      );
      entry = keep(logs, key, { at: Date.now(), found }, KEPT.logs);
    }
    const log = await entry.found;
    if (typeof log === 'string') return { missing: log };
    const offset = request.offset < 0 ? Math.max(log.length + request.offset, 0) : request.offset;
    const base64 = log.subarray(offset, offset + request.limit).toString('base64');
    return { base64, offset, size: log.length };
  };
}
