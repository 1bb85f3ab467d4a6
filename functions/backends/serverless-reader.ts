/** Reading and cancelling job runs on EMR Serverless. */
import type { JobRun } from '@aws-sdk/client-emr-serverless';
import { mask } from '../../core/causes/mask.ts';
import { markerIn } from '../../core/names.ts';
import type { Sighting } from '../../core/rules/attempt.ts';
import { unless } from '../adapters/sdk.ts';
import { budgeted } from '../budget.ts';
import type { Reader } from './backend.ts';

/** Serverless fails, rather than queues, a job run that the account or application has no room for. */
const NO_CAPACITY = /vcpu|capacity|queue/i;

function sightingOf(run: JobRun, now: number): Sighting {
  const at = run.endedAt?.getTime() ?? now;
  const began = run.state === 'RUNNING' || run.startedAt;
  const seen = {
    stepId: run.jobRunId ?? '',
    marker: markerIn(run.name)?.marker,
    startedAt: began ? (run.startedAt?.getTime() ?? now) : undefined,
  };
  const details = mask((run.stateDetails ?? '').slice(0, 4000));
  switch (run.state) {
    case 'SUCCESS':
      return { ...seen, state: 'ended', outcome: { kind: 'completed', at } };
    case 'FAILED': {
      if (!began && NO_CAPACITY.test(details))
        return { ...seen, state: 'ended', outcome: { kind: 'turnedAway', details, at } };
      const logUri =
        run.configurationOverrides?.monitoringConfiguration?.s3MonitoringConfiguration?.logUri;
      const logFile =
        logUri &&
        `${logUri.replace(/\/$/, '')}/applications/${run.applicationId}/jobs/${run.jobRunId}/SPARK_DRIVER/`;
      return { ...seen, state: 'ended', outcome: { kind: 'failed', details, logFile, at } };
    }
    case 'CANCELLED':
      return { ...seen, state: 'ended', outcome: { kind: 'cancelled', details, at } };
    default:
      return { ...seen, state: began ? 'running' : 'pending' };
  }
}

export const serverlessReader: Reader = {
  /** GetJobRun has ten times the quota of a listing, and says more. */
  async read(session, applicationId, jobRunIds, report) {
    for (const jobRunId of jobRunIds) {
      const call = () => session.ports.serverless.getJobRun({ applicationId, jobRunId });
      const reply = await unless(
        ['ResourceNotFoundException'],
        budgeted(session, 'GetJobRun', call),
      );
      await report([
        reply?.jobRun
          ? sightingOf(reply.jobRun, session.now)
          : { stepId: jobRunId, state: 'missing' },
      ]);
    }
  },

  cancelBatch: 1,

  async cancel(session, applicationId, [jobRunId]) {
    const call = () => session.ports.serverless.cancelJobRun({ applicationId, jobRunId });
    // A job run that has just ended refuses the call.
    await unless(
      ['ValidationException', 'ResourceNotFoundException'],
      budgeted(session, 'CancelJobRun', call),
    );
  },
};
