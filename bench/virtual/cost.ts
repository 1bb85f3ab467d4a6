import { HOUR } from '../../test/support/world.ts';
import type { Line, Row } from '../row.ts';
import { SHAPES, staggered, type Work } from '../work.ts';
import { openAccount, runWork } from './account.ts';
import { dollarsOf, HOURS_A_MONTH, ITEMS, PRICES, usageOf } from './bill.ts';
import { scheduledJobs } from './schedules.ts';

const STAGES = 1000;
const TEN_MINUTES = 600;

const AT_ONCE = SHAPES.independent(STAGES, TEN_MINUTES, 4);
const OTHER_SHAPES: Record<string, Work> = {
  'Ten layers of 100, 5 to 15 minutes each': staggered(SHAPES.layers(STAGES, TEN_MINUTES)),
  'One at a time (ten times a chain of 100)': SHAPES.chain(100, TEN_MINUTES),
};

const costOf = async (work: Work, events: boolean) =>
  (dollarsOf(usageOf(await runWork(work, { events }))) * STAGES) / work.length;

async function idleMonth() {
  const account = openAccount({ pipeline: scheduledJobs(100, '0 3 29 2 *') });
  await account.world.advance(HOURS_A_MONTH * HOUR);
  return usageOf(account);
}

export const cost: Row = {
  clock: 'virtual',
  async measure() {
    const busy = usageOf(await runWork(AT_ONCE));
    const idle = await idleMonth();
    const items = ITEMS.map((item) => ({
      Item: item,
      'Price, $ a million': PRICES[item] * 1e6,
      '1,000 stages': busy[item],
      'Their cost, $': busy[item] * PRICES[item],
      'An idle month': idle[item],
      'Its cost, $': idle[item] * PRICES[item],
    }));
    const shapes: Line[] = [];
    for (const [shape, work] of Object.entries({ 'All at once': AT_ONCE, ...OTHER_SHAPES })) {
      shapes.push({
        '1,000 stages of 10 minutes': shape,
        'With events, $': work === AT_ONCE ? dollarsOf(busy) : await costOf(work, true),
        'Without events, $': await costOf(work, false),
      });
    }
    return {
      figures: [
        {
          what: 'Cost of 1,000 stages of 10 minutes',
          value: dollarsOf(busy),
          unit: '$',
          most: 0.6,
        },
        { what: 'Cost of an idle month', value: dollarsOf(idle), unit: '$', most: 1 },
      ],
      tables: { 'cost-items': items, 'cost-shapes': shapes },
    };
  },
};
