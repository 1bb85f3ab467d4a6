/** Every EMR call first reserves its turn from a budget that all Lambdas share. */
import { allowanceOf, reserve, slowDown, turnAt } from '../core/rules/budget.ts';
import { SECOND } from '../core/rules/effects.ts';
import type { Api } from '../core/settings.ts';
import { errorMessage, errorName } from './adapters/sdk.ts';
import { OutOfTime, type Session } from './session.ts';

/** Left after a turn, for the call itself and for recording what it did. */
export const CALL_MS = 15 * SECOND;

/** The name that the unit's Retry matches. */
export class Throttled extends Error {
  override name = 'ThrottlingException';
}

const THROTTLES = ['ThrottlingException', 'TooManyRequestsException'];

/** Waits for a turn at whichever of `apis` has one soonest. */
export async function takeTurn<A extends Api>(session: Session, ...apis: [A, ...A[]]): Promise<A> {
  const { settings, clock } = session.ports;
  let [api] = apis;
  if (apis.length > 1) {
    const budgets = await session.readMany('budget', apis);
    const turns = apis.map((one, position) => {
      const budget = budgets[position];
      return {
        one,
        at: turnAt(budget, allowanceOf(settings, one), session.now),
        fullAt: budget?.fullAt ?? 0,
      };
    });
    api = turns.sort((a, b) => a.at - b.at || a.fullAt - b.fullAt)[0]?.one ?? api;
  }
  const allowance = allowanceOf(settings, api);
  let at = 0;
  await session.upsert('budget', api, (budget, { now }) => {
    at = turnAt(budget, allowance, now);
    if (at > session.deadline - CALL_MS)
      throw new OutOfTime(`The next turn at ${api} is too far off.`);
    return reserve(budget, allowance, now);
  });
  if (at > session.now) await clock.sleep(Math.ceil(at - session.now));
  return api;
}

/** Makes a call whose turn has been taken. A throttle slows the whole deployment down. */
export async function spendTurn<T>(session: Session, api: Api, call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    if (!THROTTLES.includes(errorName(error))) throw error;
    session.measure('Throttles', 1);
    const allowance = allowanceOf(session.ports.settings, api);
    await session
      .upsert('budget', api, (budget, { now }) => slowDown(budget, allowance, now))
      .catch((failure) => session.warn('slowDown', failure));
    throw new Throttled(`${api}: ${errorMessage(error)}`, { cause: error });
  }
}

export async function budgeted<T>(session: Session, api: Api, call: () => Promise<T>): Promise<T> {
  await takeTurn(session, api);
  return spendTurn(session, api, call);
}
