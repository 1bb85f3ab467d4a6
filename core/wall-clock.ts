/**
 * A wall time is what a zone's clocks show, counted in milliseconds as if it were UTC. Calendar
 * arithmetic is done on wall times, so that this file alone decides what a clock change means.
 */
import { Info, Settings } from 'luxon';

// Dates go into commands, so never in a user's own digits. Asking for the system's is also slow.
Settings.defaultLocale = 'en-US';

const DAY_MS = 86_400_000;

export const offsetMs = (ms: number, zone: string): number =>
  Math.round(Info.normalizeZone(zone).offset(ms) * 60_000);

export const wallTime = (ms: number, zone: string): number => ms + offsetMs(ms, zone);

/** The zone's offsets a day before and a day after. They differ only near a clock change. */
export const offsetsAround = (ms: number, zone: string): [number, number] => [
  offsetMs(ms - DAY_MS, zone),
  offsetMs(ms + DAY_MS, zone),
];

/**
 * When the clocks show `wall`, earliest first: twice if they go back over it. If they skip it, it
 * comes as late as they jumped, so 02:30 is 03:30.
 */
export function instantsOf(wall: number, zone: string): [number, ...number[]] {
  const [before, after] = offsetsAround(wall, zone);
  if (before === after) return [wall - before];
  const shows = (offset: number) => offsetMs(wall - offset, zone) === offset;
  if (!shows(after)) return [wall - before];
  return shows(before) ? [wall - before, wall - after] : [wall - after];
}

export const instantOf = (wall: number, zone: string): number => instantsOf(wall, zone)[0];
