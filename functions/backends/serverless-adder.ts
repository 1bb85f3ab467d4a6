/** Starting job runs on EMR Serverless. */
import type { StartJobRunRequest } from '@aws-sdk/client-emr-serverless';
import { markerIn } from '../../core/names.ts';
import { Refusal } from '../../core/refusal.ts';
import type { Sighting } from '../../core/rules/attempt.ts';
import { OWNER_TAG } from '../../core/settings.ts';
import { budgeted } from '../budget.ts';
import { buildJobDriver } from '../guard/job-run.ts';
import { type Adder, CLOCK_SKEW_MS } from './backend.ts';

export const serverlessAdder: Adder<
  Pick<StartJobRunRequest, 'name' | 'clientToken' | 'jobDriver'>
> = {
  api: 'StartJobRun',
  batch: 1,
  capacity: Infinity,

  build(name, stage, context) {
    if (!stage) throw new Refusal('A job run leaves nothing to clean up.');
    return { name, clientToken: context.marker, jobDriver: buildJobDriver(stage, context) };
  },

  async add(session, applicationId, cluster, [run], abortSignal) {
    const { serverless, settings } = session.ports;
    const request = {
      clientToken: undefined,
      ...run,
      applicationId,
      executionRoleArn: cluster.kind === 'serverless' ? cluster.executionRoleArn : undefined,
      // Zero means none. Left out, Serverless would cancel the job run after 12 hours.
      executionTimeoutMinutes: 0,
      tags: { [OWNER_TAG]: settings.namespace },
    };
    const { jobRunId } = await serverless.startJobRun(request, { abortSignal });
    return jobRunId ? [jobRunId] : [];
  },

  /** AWS does not say how long a client token lasts, so a job run is looked for like a step. */
  async find(session, applicationId, since) {
    const sightings: Sighting[] = [];
    let nextToken: string | undefined;
    do {
      const request = {
        applicationId,
        createdAtAfter: new Date(since - CLOCK_SKEW_MS),
        maxResults: 50,
        nextToken,
      };
      const page = await budgeted(session, 'ListJobRuns', () =>
        session.ports.serverless.listJobRuns(request),
      );
      for (const { id, name } of page.jobRuns ?? []) {
        sightings.push({ stepId: id ?? '', marker: markerIn(name)?.marker, state: 'unexplained' });
      }
      nextToken = page.nextToken;
    } while (nextToken);
    return sightings;
  },
};
