/** Settles launches whose reply never came, by the marker in the cluster's name. */
import { launchMarkerIn } from '../../core/names.ts';
import type { Place } from '../../core/records.ts';
import { SETTLING_MS } from '../../core/rules/attempt.ts';
import { CLOCK_SKEW_MS } from '../backends/backend.ts';
import { listClusters } from '../backends/emr-clusters.ts';
import type { Session } from '../session.ts';

/** Without `host`, the launch is known to have made nothing. */
export const closeLaunch = (session: Session, key: string, marker: string, host?: string) =>
  session.change('place', key, (place) =>
    place.launch?.marker === marker
      ? { ...place, host, since: host ? place.launch.at : undefined, launch: undefined }
      : place,
  );

export async function settleLaunch(session: Session, place: Place): Promise<Place | undefined> {
  const { launch, key } = place;
  if (!launch) return place;
  const listedAt = session.now;
  const clusters = await listClusters(session, {
    CreatedAfter: new Date(launch.at - CLOCK_SKEW_MS),
  });
  const { namespace } = session.ports.settings;
  const found = clusters.find(
    ({ Name }) => launchMarkerIn(namespace, Name)?.marker === launch.marker,
  );
  if (!found && listedAt < launch.until + SETTLING_MS) return place;
  return closeLaunch(session, key, launch.marker, found?.Id);
}
