import type { Cause } from '../records.ts';
import type { Evidence } from './evidence.ts';
import { mask } from './mask.ts';

export function diagnose(details: string, evidence?: Evidence): Cause {
  const summary = mask(evidence?.reason ?? details).slice(0, 400);
  return { kind: 'unknown', summary, ...(evidence?.exitCode && { exitCode: evidence.exitCode }) };
}
