export { AlreadySucceeded, Refusal } from '../core/refusal.ts';
export type { Client, WaitOptions } from './types.ts';
export type * from './views.ts';
