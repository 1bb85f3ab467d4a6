/** Simulates each seed that its parent sends, and answers with the outcome. */
import { simulate } from './simulate.ts';
import { tracer } from './trace.ts';

export interface Order {
  seed: number;
  trace?: 'ledger' | 'calls';
}

process.on('message', async ({ seed, trace }: Order) => {
  const lines: string[] = [];
  const outcome = await simulate(
    seed,
    trace && tracer((line) => lines.push(line), trace === 'calls'),
  );
  process.send?.({ ...outcome, lines });
});
