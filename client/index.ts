/** The typed client, exported as `stepwell/client`. */
import { createClient } from './client.ts';
import type { StackOptions } from './connection.ts';
import type { Client } from './types.ts';

export { AlreadySucceeded, Refusal } from '../core/refusal.ts';
export type { StackOptions } from './connection.ts';
export type { Client, WaitOptions } from './types.ts';
export type * from './views.ts';

/** Connects to a deployed stack with the caller's AWS credentials. */
export async function connect(options: StackOptions = {}): Promise<Client> {
  const { connectStack } = await import('./stack.ts');
  return createClient(await connectStack(options));
}
