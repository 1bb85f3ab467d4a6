/** Finds, or launches, the real cluster that a pipeline's cluster stands for. */
import type { RunJobFlowInput } from '@aws-sdk/client-emr';
import { mask } from '../../core/causes/mask.ts';
import { launchMarker } from '../../core/names.ts';
import type { ClusterPlan } from '../../core/plan.ts';
import type { Deployment, Outcome, Place } from '../../core/records.ts';
import { MINUTE } from '../../core/rules/effects.ts';
import { emptyPlace, type LaunchPlan, launchRequest } from '../../core/rules/place.ts';
import { isGuarded } from '../../core/step/guarded.ts';
import { CURRENT } from '../adapters/layout.ts';
import { errorMessage } from '../adapters/sdk.ts';
import { rejectionOf } from '../backends/backend.ts';
import { ACTIVE, listClusters } from '../backends/emr-clusters.ts';
import { spendTurn, takeTurn } from '../budget.ts';
import { sendSignal } from '../desks/sending.ts';
import type { Session } from '../session.ts';
import { closeLaunch, settleLaunch } from './launches.ts';

const LOOKUP_LASTS_MS = 5 * MINUTE;
const MOST_LISTED = 10;

/** Undefined while a launch is unclear. With `outcome`, no step can be added. */
type Resolved = { host: string } | { outcome: Outcome } | undefined;

const refused = (session: Session, details: string): Resolved => ({
  outcome: { kind: 'refused', details, at: session.now },
});

export async function resolveHost(
  session: Session,
  key: string,
  plan: Deployment,
  cluster: ClusterPlan,
): Promise<Resolved> {
  if (cluster.kind === 'id') return { host: cluster.id };
  if (cluster.kind === 'serverless') return { host: cluster.applicationId };
  const place = await session.read('place', key);
  if (cluster.kind === 'name')
    return lookUp(session, place ?? emptyPlace(key, cluster), cluster.clusterName);
  const settled = place?.launch ? await settleLaunch(session, place) : place;
  if (settled?.host) return { host: settled.host };
  return settled?.launch ? undefined : launch(session, key, plan, cluster);
}

async function lookUp(session: Session, place: Place, name: string): Promise<Resolved> {
  if (place.host && session.now - (place.since ?? 0) < LOOKUP_LASTS_MS) return { host: place.host };
  const active = await listClusters(session, { ClusterStates: ACTIVE });
  const named = active.filter(({ Name }) => Name === name);
  const host = named.length === 1 ? named[0]?.Id : undefined;
  await session.upsert('place', place.key, (_, { now }) => ({ ...place, host, since: now }));
  if (host) return { host };

  const shown = named.length > 0 ? named : active;
  const list = shown.slice(0, MOST_LISTED).map(({ Name, Id }) => `"${Name}" (${Id})`);
  if (shown.length > MOST_LISTED) list.push(`${shown.length - MOST_LISTED} more`);
  if (named.length > 0)
    return refused(
      session,
      `${named.length} active clusters are named "${name}": ${list.join(', ')}.`,
    );
  return refused(
    session,
    `No active cluster is named "${name}". Active: ${list.join(', ') || 'none'}.`,
  );
}

/** RunJobFlow has no idempotency token either, so it follows the same steps as an add. */
async function launch(
  session: Session,
  key: string,
  plan: Deployment,
  cluster: LaunchPlan,
): Promise<Resolved> {
  const { emr, settings } = session.ports;
  await takeTurn(session, 'RunJobFlow');
  const marker = launchMarker(settings.namespace, key, session.ports.newId());
  const place = await session.upsert('place', key, (known = emptyPlace(key, cluster), { now }) =>
    known.host || known.launch
      ? known
      : { ...known, launch: { marker, at: now, until: session.deadline } },
  );
  if (place.launch?.marker !== marker) return place.host ? { host: place.host } : undefined;

  let abortSignal: AbortSignal;
  try {
    // Read after the intent is written, as `retire` reads intents after it sets the flag.
    if ((await session.read('current', CURRENT))?.retired) {
      await closeLaunch(session, key, marker);
      return refused(session, 'The stack is being destroyed, so no cluster is launched.');
    }
    abortSignal = sendSignal(session);
  } catch (error) {
    await closeLaunch(session, key, marker);
    throw error;
  }

  const allGuarded = plan.stages.every(
    (stage) => stage.cluster !== cluster.name || isGuarded(stage.work),
  );
  const request = launchRequest(cluster, marker, allGuarded, settings) as RunJobFlowInput;
  let host: string | undefined;
  try {
    host = (await spendTurn(session, 'RunJobFlow', () => emr.runJobFlow(request, { abortSignal })))
      .JobFlowId;
  } catch (error) {
    const rejection = rejectionOf(error);
    if (rejection !== 'unclear') await closeLaunch(session, key, marker);
    if (rejection === 'throttled') throw error;
    if (rejection !== 'unclear')
      return refused(
        session,
        `EMR refused to launch cluster "${cluster.name}": ${mask(errorMessage(error).slice(0, 1000))}`,
      );
    session.warn('RunJobFlow', error);
    await session.change('place', key, (known, { now }) =>
      known.launch?.marker === marker
        ? { ...known, launch: { ...known.launch, until: now } }
        : known,
    );
    return undefined;
  }
  const launched = await closeLaunch(session, key, marker, host);
  return launched?.host ? { host: launched.host } : undefined;
}
