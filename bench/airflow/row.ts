import { race, tableOf } from '../race.ts';
import type { Row } from '../row.ts';
import { runAirflow } from './airflow.ts';
import type { Setup } from './setups.ts';

export const rowOf = (name: string, setup: Setup): Row => ({
  clock: 'real',
  async measure() {
    const line = await race(setup.label, setup.work, (url) => runAirflow(name, setup, url));
    return { figures: [], tables: { [tableOf(setup.work)]: [line] } };
  },
});
