import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/build/dist.ts';
import type { Results } from '../row.ts';
import { chartOf } from './chart.ts';
import { markdownTable, tablesOf } from './tables.ts';

const PAGE = join(ROOT, 'docs/performance.md');
const CHART = join(ROOT, 'docs/performance.svg');
const SLOT = /(<!-- table: (\S+) -->\n).*?(<!-- end -->)/gs;

/** Fills each of the page's slots with the table that it names, and draws the chart. */
export function writePage(results: Results): void {
  const tables = tablesOf(results);
  const page = readFileSync(PAGE, 'utf8').replace(SLOT, (_, start, name, end) => {
    const lines = tables[name];
    return `${start}\n${lines ? markdownTable(lines) : 'Not measured.'}\n\n${end}`;
  });
  writeFileSync(PAGE, page);
  writeFileSync(CHART, chartOf(tables));
}
