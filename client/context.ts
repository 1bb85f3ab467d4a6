import type { Deployment } from '../core/records.ts';
import { Refusal } from '../core/refusal.ts';
import { Store } from '../functions/adapters/store.ts';
import type { Connection } from './connection.ts';
import type { RunReader } from './run-reader.ts';

export interface Clock {
  now(): number;
  sleep(ms: number): Promise<void>;
}

/** What each part of the client works with. */
export interface Context {
  connection: Connection;
  store: Store;
  reader: RunReader;
  clock: Clock;
}

export async function deployedPlan({ store }: Pick<Context, 'store'>): Promise<Deployment> {
  const plan = await store.current();
  if (plan) return plan;
  throw new Refusal('No pipeline has been published here yet. Deploy it, or run it with --local.');
}

export const planOf = ({ table }: Connection): Promise<Deployment> =>
  deployedPlan({ store: new Store(table) });

/** The embedded runtime answers at once and for nothing; a stack's reads are paid for. */
export const lookEveryMs = ({ connection }: Context): number =>
  connection.target.kind === 'local' ? 100 : 1000;
