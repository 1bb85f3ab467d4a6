/** The hand-off of a stack that the real `cdk` has deployed to MiniStack. */
import { join } from 'node:path';
import { cdk, deploy } from '../../test/stack/deployed.ts';
import { startEmulator } from '../../test/stack/emulator.ts';
import { median } from '../numbers.ts';
import type { Row } from '../row.ts';
import { clustersOf, handOffs, pipelineOf, SHAPES, scriptOf } from '../work.ts';
import { inProject } from './project.ts';

export const emulator: Row = {
  clock: 'real',
  async measure() {
    // Steps of under 4 s would wait for the budget of adds, and the quota would be what is measured.
    const work = SHAPES.chain(12, 4);
    const aws = await startEmulator();
    try {
      aws.scripts.fallback = scriptOf(work);
      for (const id of clustersOf(work)) aws.emr.addCluster({ id, concurrency: 256 });
      await cdk(['bootstrap']);
      const stack = await inProject(pipelineOf(work), (dir) =>
        deploy({ context: { pipeline: join(dir, 'stepwell.yaml') } }, aws.emrEndpoints),
      );
      const execution = await stack.start({ job: 'all' });
      const { status, cause } = await stack.ended(execution, { timeoutMs: 300_000, everyMs: 2000 });
      if (status !== 'SUCCEEDED') throw new Error(`The run ended ${status}: ${cause}`);
      const value = median(handOffs(work, aws.emr.ledger.steps));
      return {
        figures: [{ what: 'Hand-off on the emulator, median', value, unit: 's', most: 1.5 }],
      };
    } finally {
      await aws.stop();
    }
  },
};
