/** From a step's end to its child's add, on the embedded runtime with real processes. */
import * as fs from 'node:fs';
import { join } from 'node:path';
import type { EmrRecord } from '../../local/emr/model.ts';
import { folderOf } from '../../local/folder.ts';
import { median, percentile } from '../numbers.ts';
import { offlineEnv, stepwell } from '../processes.ts';
import type { Row } from '../row.ts';
import { handOffs, pipelineOf, SHAPES } from '../work.ts';
import { inProject } from './project.ts';

export const embedded: Row = {
  clock: 'real',
  async measure() {
    const work = SHAPES.chain(201, 0);
    const pipeline = pipelineOf(work);
    // The runtime forgets its steps as it ends, so a last stage saves the local EMR's journal.
    const needs = work.slice(-1).map(({ name }) => name);
    pipeline.stages.save = { needs, cluster: work[0]?.cluster, shell: 'cp "$JOURNAL" "$COPY"' };
    const seconds = await inProject(pipeline, async (cwd) => {
      const COPY = join(cwd, 'journal');
      const JOURNAL = folderOf(join(cwd, 'stepwell.yaml'), false).journal;
      await stepwell(['run', '--local', '--json'], {
        cwd,
        env: { ...offlineEnv(), JOURNAL, COPY },
      });
      const lines = fs.readFileSync(COPY, 'utf8').split('\n').slice(0, -1);
      const records: EmrRecord[] = lines.flatMap((line) => JSON.parse(line));
      return handOffs(
        work,
        records.filter((record) => record.kind === 'step'),
      );
    });
    const what = 'Hand-off on the embedded runtime';
    return {
      figures: [
        { what: `${what}, median`, value: median(seconds), unit: 's', most: 0.5 },
        { what: `${what}, p99`, value: percentile(seconds, 0.99), unit: 's', most: 2 },
      ],
    };
  },
};
