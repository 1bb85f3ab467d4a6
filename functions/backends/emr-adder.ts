/** Adding steps to EMR on EC2. */
import type { StepConfig } from '@aws-sdk/client-emr';
import type { Sighting } from '../../core/rules/attempt.ts';
import { unless } from '../adapters/sdk.ts';
import { buildCleanupStep, buildStep } from '../guard/step.ts';
import { type Adder, CLOCK_SKEW_MS } from './backend.ts';
import { listPage, sightingOf } from './emr-reader.ts';

export const emrAdder: Adder<StepConfig> = {
  api: 'AddJobFlowSteps',
  batch: 100,
  capacity: 256,

  build: (Name, stage, context) => ({
    Name,
    // Any other action would let one failed step harm the cluster's other work.
    ActionOnFailure: 'CONTINUE',
    HadoopJarStep: stage ? buildStep(stage, context) : buildCleanupStep(context),
  }),

  async add(session, JobFlowId, cluster, Steps, abortSignal) {
    const ExecutionRoleArn = cluster.kind === 'launch' ? undefined : cluster.executionRoleArn;
    const reply = await session.ports.emr.addJobFlowSteps(
      { JobFlowId, Steps, ExecutionRoleArn },
      { abortSignal },
    );
    return reply.StepIds ?? [];
  },

  /** Unfiltered, since only then does EMR promise newest first. */
  async find(session, host, since) {
    const sightings: Sighting[] = [];
    let marker: string | undefined;
    do {
      const page = await unless(['InvalidRequestException'], listPage(session, host, marker));
      const steps = page?.Steps ?? [];
      for (const step of steps) {
        const { stepId, marker, startedAt } = sightingOf(step, undefined, session.now);
        sightings.push({
          stepId,
          marker,
          startedAt,
          state:
            step.Status?.State === 'PENDING' || step.Status?.State === 'RUNNING'
              ? 'running'
              : 'unexplained',
        });
      }
      const oldest = steps.at(-1)?.Status?.Timeline?.CreationDateTime?.getTime() ?? since;
      marker = oldest < since - CLOCK_SKEW_MS ? undefined : page?.Marker;
    } while (marker);
    return sightings;
  },
};
