import { LocalEmr } from '../../local/emr/index.ts';
import { VirtualClock } from '../support/clock.ts';
import { seeded } from '../support/random.ts';
import { Scripts } from '../support/scripts.ts';

export const step = (Name = 'work', rest = {}) => ({
  Name,
  ActionOnFailure: 'CONTINUE',
  HadoopJarStep: { Jar: 'command-runner.jar', Args: ['true'] },
  ...rest,
});

export const LAUNCH = {
  Name: 'nightly',
  ServiceRole: 'service',
  JobFlowRole: 'instances',
  Instances: { KeepJobFlowAliveWhenNoSteps: true },
  Tags: [{ Key: 'team', Value: 'data' }],
};

export const JOB_RUN = {
  applicationId: 'app1',
  clientToken: 'first',
  name: 'work',
  executionRoleArn: 'arn:aws:iam::123456789012:role/job',
  jobDriver: { sparkSubmit: { entryPoint: 's3://bucket/job.py' } },
};

const PLENTY = { burst: 10_000, perSecond: 1 };

/** A local EMR with the cluster `j-A` and the application `app1`. Steps take 10 s. */
export function createAccount({ concurrency = 256, ...behaviour } = {}) {
  const clock = new VirtualClock(Date.parse('2027-01-04T00:00:00Z'));
  const scripts = new Scripts(clock);
  const events = [];
  const emr = new LocalEmr({
    clock,
    newId: seeded(1).id,
    runner: scripts.runner,
    emit: (event) => events.push(event),
    behaviour: {
      quotas: { all: PLENTY, AddJobFlowSteps: PLENTY, ListSteps: PLENTY, DescribeStep: PLENTY },
      ...behaviour,
    },
  });
  emr.addCluster({ id: 'j-A', concurrency });
  emr.addApplication('app1');
  const add = async (Steps, JobFlowId = 'j-A') =>
    (await emr.api.addJobFlowSteps({ JobFlowId, Steps })).StepIds;
  const states = () => emr.ledger.steps.map(({ state }) => state);
  return { clock, scripts, events, emr, api: emr.api, serverless: emr.serverless, add, states };
}
