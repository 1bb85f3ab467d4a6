import { graphOf } from '../core/graph.ts';
import type { ClusterPlan } from '../core/plan.ts';
import type { Place } from '../core/records.ts';
import { type Context, deployedPlan } from './context.ts';
import { hostLinks } from './links.ts';
import type { ClusterView } from './views.ts';

/** The pipeline's clusters, with one entry for each that Stepwell has launched and not ended. */
export async function clusterViews(context: Context): Promise<ClusterView[]> {
  const { connection, store, clock } = context;
  const [plan, places] = await Promise.all([deployedPlan(context), store.places()]);
  const lanes = await store.lanes(plan.jobs.map(({ name }) => name));
  const busy = lanes.flatMap((lane) => (lane?.active.length ? lane : []));
  const usersOf = ({ name }: ClusterPlan) =>
    busy
      .filter(({ job }) => graphOf(plan, job).stages.some(({ cluster }) => cluster === name))
      .flatMap(({ active }) => active);

  const launched = places.filter(({ cluster }) => cluster.kind === 'launch');
  const standing = plan.clusters.flatMap((cluster): Omit<ClusterView, 'links'>[] => {
    const { name, kind } = cluster;
    if (kind !== 'launch') {
      return [{ name, kind, host: hostOf(cluster, places), neededBy: usersOf(cluster) }];
    }
    const isUp = launched.some((place) => place.cluster.name === name);
    return isUp ? [] : [{ name, kind, state: 'none', neededBy: [] }];
  });
  return [...standing, ...launched.map((place) => launchedView(place, clock.now()))].map(
    (view) => ({ ...view, links: hostLinks(connection, view.host) }),
  );
}

function hostOf(cluster: ClusterPlan, places: Place[]): string | undefined {
  if (cluster.kind === 'id') return cluster.id;
  if (cluster.kind === 'serverless') return cluster.applicationId;
  return places.find(
    (place) => place.cluster.kind === 'name' && place.cluster.name === cluster.name,
  )?.host;
}

function launchedView(place: Place, now: number): Omit<ClusterView, 'links'> {
  const { cluster, host, since, users, keepUntil, launch } = place;
  const unneeded = users.length === 0;
  const up = unneeded && keepUntil <= now ? 'terminating' : 'up';
  return {
    name: cluster.name,
    kind: cluster.kind,
    host,
    state: host ? up : launch ? 'launching' : 'none',
    launchedAt: host ? since : undefined,
    keptUntilAt: unneeded && keepUntil > now ? keepUntil : undefined,
    neededBy: users.map(({ run }) => run),
  };
}
