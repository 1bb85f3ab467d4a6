import { MINUTE, SECOND } from '../core/rules/effects.ts';
import { forgetHost } from '../core/rules/place.ts';
import { CURRENT } from './adapters/layout.ts';
import { Store } from './adapters/store.ts';
import { settleLaunch } from './clusters/launches.ts';
import { launchedClusters, terminate } from './clusters/upkeep.ts';
import { Ledger } from './ledger.ts';
import type { Ports } from './ports.ts';
import { forAll, Session } from './session.ts';

const TIME_LIMIT_MS = 10 * MINUTE;

/** From here on no schedule or backfill starts a run, and no cluster is launched. */
export async function closeDoors(ports: Ports): Promise<void> {
  await new Ledger(ports).change('current', CURRENT, (current) => ({
    ...current,
    retired: true as const,
  }));
}

/** Terminates every cluster that this deployment launched, and lets it launch no more. Safe to repeat. */
export async function retire(ports: Ports): Promise<void> {
  const session = new Session(ports, new Store(ports.table), {}, TIME_LIMIT_MS);
  await closeDoors(ports);
  const plan = await session.store.current();
  const places = (await session.store.places()).filter(({ cluster }) => cluster.kind === 'launch');
  if (places.length === 0 && !plan?.clusters.some(({ kind }) => kind === 'launch')) return;

  const recorded = await forAll(places, async (known) => {
    let place = await settleLaunch(session, known);
    while (place?.launch) {
      await ports.clock.sleep(10 * SECOND);
      place = await settleLaunch(session, (await session.read('place', known.key)) ?? place);
    }
    return place?.host ? [{ host: place.host, place: place.key }] : [];
  });
  // A listing may lack a cluster that was only just launched, and a record one that strayed.
  const clusters = new Map(
    [...recorded.flat(), ...(await launchedClusters(session))].map(({ host, place }) => [
      host,
      place,
    ]),
  );
  await forAll(clusters, async ([host, key]) => {
    await terminate(session, { host });
    await session.change('place', key, (place) => forgetHost(place, host));
  });
}
