/** The ground that Stepwell and its peers share: a new local EMR, and its record of what they did. */
import { randomId, systemClock } from '../functions/adapters/system.ts';
import { LocalEmr } from '../local/emr/index.ts';
import { serveEmr } from '../local/emr/server.ts';
import { Scripts, stageOfStep } from '../test/support/scripts.ts';
import { clustersOf, FIVE_IN_A_CHAIN, scriptOf, secondsOfWork, type Work } from './work.ts';

export interface Outcome {
  seconds: number;
  /** Stages or tasks that did not succeed. */
  failed: number;
  /** It ran out of time. */
  stopped?: boolean;
}

export const tableOf = (work: Work) => (work === FIVE_IN_A_CHAIN ? 'chain' : 'two-hundred');

/** EMR has the default quotas and sends no events. Its steps are timers, which take no CPU. */
export async function race(
  label: string,
  work: Work,
  contender: (url: string) => Promise<Outcome>,
) {
  const scripts = new Scripts(systemClock);
  scripts.fallback = scriptOf(work);
  const emr = new LocalEmr({ clock: systemClock, newId: randomId, runner: scripts.runner });
  for (const id of clustersOf(work)) emr.addCluster({ id, concurrency: 256 });
  const server = await serveEmr(emr, { port: 0 });
  const { seconds, failed, stopped } = await contender(server.url).finally(server.close);
  const { steps, calls, throttles } = emr.ledger;
  const distinct = new Set(steps.map(stageOfStep)).size;
  return {
    'Run by': stopped ? `${label} (stopped)` : label,
    'Whole run, s': seconds,
    'Beyond the work, s': seconds - secondsOfWork(work),
    'Steps run': distinct,
    'Failed tasks': failed,
    Calls: calls.length,
    Throttled: throttles.length,
    'Duplicate steps': steps.length - distinct,
  };
}
