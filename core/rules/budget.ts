/** A token bucket kept as one number, from which calls reserve their turn. */
import type { Budget } from '../records.ts';
import { type Api, DEFAULT_QUOTAS, type Settings } from '../settings.ts';
import { MINUTE } from './effects.ts';

export interface Allowance {
  burst: number;
  intervalMs: number;
}

const SLOW_FOR_MS = 2 * MINUTE;
const SLOWEST = 4;

export function allowanceOf({ quotas, quotaShare }: Settings, api: Api): Allowance {
  const { burst, perSecond } = quotas?.[api] ?? DEFAULT_QUOTAS[api];
  return {
    burst: Math.max(1, Math.floor(burst * quotaShare)),
    intervalMs: 1000 / (perSecond * quotaShare),
  };
}

const factorOf = (budget: Budget | undefined, now: number) =>
  budget?.slow && now < budget.slow.until ? budget.slow.factor : 1;

/** The earliest time for one more call. */
export const turnAt = (
  budget: Budget | undefined,
  { burst, intervalMs }: Allowance,
  now: number,
): number => Math.max(now, (budget?.fullAt ?? 0) - (burst - 1) * intervalMs);

export const reserve = (budget: Budget | undefined, allowance: Allowance, now: number): Budget => ({
  ...budget,
  fullAt: Math.max(budget?.fullAt ?? 0, now) + allowance.intervalMs * factorOf(budget, now),
});

/** EMR's bucket is empty, so someone else is drawing on it: ours empties too, and refills slower. */
export function slowDown(
  budget: Budget | undefined,
  { burst, intervalMs }: Allowance,
  now: number,
): Budget {
  return {
    fullAt: Math.max(budget?.fullAt ?? 0, now + burst * intervalMs),
    slow: { factor: Math.min(factorOf(budget, now) * 2, SLOWEST), until: now + SLOW_FOR_MS },
  };
}
