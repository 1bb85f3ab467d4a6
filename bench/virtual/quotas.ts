/** Thousands of steps inside half of EMR's default quotas. */
import type { Row } from '../row.ts';
import { SHAPES, secondsOfWork, staggered, type Work } from '../work.ts';
import { runWork } from './account.ts';

const HALF_AN_HOUR = 1800;

async function carry(label: string, work: Work, events = true) {
  const { world, startedAt, seconds, mostAtOnce } = await runWork(work, { events });
  const { calls, throttles, steps } = world.emr.ledger;
  return {
    Work: label,
    Events: events ? 'yes' : 'no',
    'Last add, s': (Math.max(...steps.map((step) => step.createdAt)) - startedAt) / 1000,
    'Beyond the work, s': seconds - secondsOfWork(work),
    'Calls a stage': calls.length / work.length,
    Throttled: throttles.length,
    'Most Lambdas at once': mostAtOnce,
  };
}

export const quotas: Row = {
  clock: 'virtual',
  async measure() {
    const work = SHAPES.independent(5000, HALF_AN_HOUR, 20);
    const main = await carry('5,000 on 20 clusters', work);
    const others = [
      await carry('5,000 on 20 clusters', work, false),
      await carry('500 on 100 clusters', SHAPES.independent(500, HALF_AN_HOUR, 100)),
      await carry('500 on 2 clusters', SHAPES.independent(500, HALF_AN_HOUR, 2)),
      await carry('10 layers of 100, 15 to 45 minutes', staggered(SHAPES.layers(1000, 1800))),
    ];
    const what = '5,000 steps of 30 minutes on 20 clusters';
    return {
      figures: [
        { what: `${what}: all added`, value: main['Last add, s'], unit: 's', most: 300 },
        { what: `${what}: calls a stage`, value: main['Calls a stage'], most: 0.25 },
        { what: `${what}: throttled`, value: main.Throttled, most: 0 },
      ],
      tables: { quotas: [main, ...others] },
    };
  },
};
