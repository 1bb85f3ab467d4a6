/** Ten times the stages should cost about ten times as much of everything. */
import { join } from 'node:path';
import { node } from '../processes.ts';
import type { Figure, Line, Row } from '../row.ts';
import type { Shape } from '../work.ts';
import type { Sized } from './one-size.ts';

async function sized(shape: Shape, count: number): Promise<Sized> {
  const script = join(import.meta.dirname, 'one-size.ts');
  return JSON.parse((await node(['--import', 'tsx', script, shape, `${count}`])).stdout);
}

export const growth: Row = {
  clock: 'virtual',
  async measure() {
    const figures: Figure[] = [];
    const lines: Line[] = [];
    for (const shape of ['chain', 'fan', 'layers'] as const) {
      const [small, large] = [await sized(shape, 1000), await sized(shape, 10_000)];
      const measures = Object.keys(small) as (keyof Sized)[];
      const value = Math.max(...measures.map((measure) => large[measure] / small[measure]));
      const what = `10,000 stages against 1,000, ${shape}: the most that any measure grows`;
      figures.push({ what, value, unit: '×', most: 12 });
      lines.push({ Shape: shape, Stages: 1000, ...small }, { Shape: shape, Stages: 1e4, ...large });
    }
    return { figures, tables: { growth: lines } };
  },
};
