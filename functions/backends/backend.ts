/** What the desks need of EMR on EC2 and of EMR Serverless. A host is a cluster or an application. */
import type { ClusterPlan, StagePlan } from '../../core/plan.ts';
import type { Desk } from '../../core/records.ts';
import type { Sighting } from '../../core/rules/attempt.ts';
import type { Api } from '../../core/settings.ts';
import { errorMessage, errorName } from '../adapters/sdk.ts';
import { Throttled } from '../budget.ts';
import type { StepContext } from '../guard/step.ts';
import type { Session } from '../session.ts';

export interface Fate {
  reason: string;
  /** Launching it again would end the same way. */
  hopeless: boolean;
}

export interface Reader {
  /** Calls `report` as results come, so that an early page is not held up by a later one. */
  read(
    session: Session,
    host: string,
    stepIds: string[],
    report: (sightings: Sighting[]) => Promise<unknown>,
    notes: Pick<Desk, 'rest'>,
  ): Promise<void>;
  cancelBatch: number;
  cancel(session: Session, host: string, stepIds: string[], force: boolean): Promise<void>;
}

export interface Adder<Step = unknown> {
  api: Api;
  /** Steps per call. */
  batch: number;
  /** Steps that one host holds at once. */
  capacity: number;
  /** Without `stage`, a clean-up. Throws a Refusal. */
  build(name: string, stage: StagePlan | undefined, context: StepContext): Step;
  /** Resolves to the steps' ids, in order. */
  add(
    session: Session,
    host: string,
    cluster: ClusterPlan,
    steps: Step[],
    signal: AbortSignal,
  ): Promise<string[]>;
  /** Every step made at or after `since`, with its marker. */
  find(session: Session, host: string, since: number): Promise<Sighting[]>;
}

/** Allows for the difference between our clock and AWS's. */
export const CLOCK_SKEW_MS = 60_000;

/** All but `unclear` mean that nothing was made. */
export type Rejection = 'throttled' | 'full' | 'hostEnded' | 'invalid' | 'denied' | 'unclear';

/** InternalServerError is a 400 in EMR's model, so the status code cannot tell a clear refusal. */
export function rejectionOf(error: unknown): Rejection {
  if (error instanceof Throttled) return 'throttled';
  const [name, message] = [errorName(error), errorMessage(error)];
  if (
    name === 'AccessDeniedException' ||
    name === 'AccessDenied' ||
    name === 'ResourceNotFoundException'
  )
    return 'denied';
  if (name === 'ServiceQuotaExceededException') return 'full';
  if (name !== 'ValidationException' && name !== 'InvalidRequestException') return 'unclear';
  if (/maximum number of active steps/i.test(message)) return 'full';
  if (
    /shutting down, terminated, or finished|job flow id not valid|(job ?flow|cluster).* (does not exist|is not valid)/i.test(
      message,
    )
  ) {
    return 'hostEnded';
  }
  return 'invalid';
}
