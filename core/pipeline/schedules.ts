import { IANAZone } from 'luxon';
import type { SchedulePlan } from '../plan.ts';
import { Refusal } from '../refusal.ts';
import { patternOf } from '../schedule/cron.ts';
import { nextFire } from '../schedule/times.ts';
import { type Amounts, endOfDay, isBareDate, parseTime } from '../time.ts';
import { wallTime } from '../wall-clock.ts';
import { nearest, quote } from '../wording.ts';
import type { Path } from './problems.ts';
import type { Report } from './report.ts';
import type { ParsedSchedule } from './schema.ts';

const NICKNAMES = ['@hourly', '@daily', '@midnight', '@weekly', '@monthly', '@yearly', '@annually'];
const FIELDS = 'minute, hour, day of month, month and day of week';

export function readZone(text: string): string {
  const zone = text.trim();
  if (/^(utc|gmt|z)$/i.test(zone)) return 'UTC';
  if (/^[A-Z]{3}$/i.test(zone) && zone.toUpperCase() !== 'PRC') {
    throw new Refusal(
      `The abbreviation ${quote(zone)} can mean several zones. Name a place, such as Asia/Shanghai.`,
    );
  }
  if (/^[A-Z]/i.test(zone) && IANAZone.create(zone).isValid) return zone;
  const zones = Intl.supportedValuesOf('timeZone');
  const near =
    zones.find((known) => known.toLowerCase().endsWith(`/${zone.toLowerCase()}`)) ??
    nearest(zone, zones);
  throw new Refusal(
    `Unknown time zone ${quote(zone)}. ${near ? `Did you mean "${near}"?` : 'Name a place, such as Asia/Shanghai.'}`,
  );
}

/** Gives the expression in one spelling, so that equal schedules compare equal. */
export function readCron(text: string): string {
  const fields = text.normalize('NFKC').trim().split(/\s+/);
  const typed = fields.join(' ');
  if (typed.startsWith('@')) {
    if (NICKNAMES.includes(typed.toLowerCase())) return typed.toLowerCase();
    throw new Refusal(`Unknown schedule ${quote(typed)}. Choose from: ${NICKNAMES.join(', ')}.`);
  }
  if (fields.length !== 5) {
    const fix =
      fields.length > 5
        ? 'From Quartz, drop the seconds and the year, and name the weekdays (MON), which it numbers differently.'
        : 'For example, "0 3 * * *" is 03:00 each day.';
    throw new Refusal(`${quote(typed)} must have five fields: ${FIELDS}. ${fix}`);
  }
  const cron = typed.toUpperCase().replace(/(?<= )\?(?= |$)/g, '*');
  try {
    if (cron.length > 1000 || /[^\w*,/# -]/.test(cron)) throw new Error('unexpected characters');
    patternOf(cron);
  } catch (error) {
    const reason = error instanceof Error ? error.message.replace(/^CronPattern: |\.$/g, '') : '';
    throw new Refusal(`${quote(typed)} is not valid cron (${reason}). Its fields are ${FIELDS}.`);
  }
  return cron;
}

const ELAPSED_SECONDS = { weeks: 604_800, days: 86_400, hours: 3600, minutes: 60, seconds: 1 };
const LONGEST_PERIOD_DAYS = 3660;

/** Days and longer follow the calendar. Any other period is elapsed time. */
function periodOf(amounts: Amounts) {
  const { years = 0, months = 0, weeks = 0, days = 0, milliseconds = 0 } = amounts;
  const { hours = 0, minutes = 0, seconds = 0 } = amounts;
  const clock = hours * ELAPSED_SECONDS.hours + minutes * 60 + seconds + milliseconds / 1000;
  const [period, ...others] = (
    [
      { count: years * 12 + months, unit: 'months', days: 30.5 },
      { count: weeks * 7 + days, unit: 'days', days: 1 },
      { count: clock, unit: 'seconds', days: 1 / ELAPSED_SECONDS.days },
    ] as const
  ).filter(({ count }) => count > 0);
  if (!period || others.length || !Number.isInteger(period.count)) {
    throw new Refusal(
      'A period is a whole number of months, of days, or of hours, minutes and seconds. For a day and a half, write 36h.',
    );
  }
  if (period.count * period.days > LONGEST_PERIOD_DAYS) {
    throw new Refusal('A period is at most 10 years.');
  }
  const { count, unit } = period;
  if (unit !== 'seconds' || count % 60) return { count, unit };
  return count % 3600
    ? ({ count: count / 60, unit: 'minutes' } as const)
    : ({ count: count / 3600, unit: 'hours' } as const);
}

export function compileSchedule(
  given: ParsedSchedule,
  pipelineZone: string,
  path: Path,
  report: Report,
): SchedulePlan | undefined {
  const { cron, every, start, end, timezone = pipelineZone } = given;
  const startMs = start
    ? report.attempt([...path, 'start'], () => parseTime(start, timezone))
    : undefined;
  const endMs = end
    ? report.attempt([...path, 'end'], () => {
        const ms = parseTime(end, timezone);
        return isBareDate(end) ? endOfDay(ms, timezone) : ms;
      })
    : undefined;
  const common = {
    timezone,
    ...(startMs !== undefined && { startMs }),
    ...(endMs !== undefined && { endMs }),
    logicalTime: given.logicalTime ?? 'fire',
    missed: given.missed ?? 'latest',
  };

  let schedule: SchedulePlan | undefined;
  if (cron && every) report.add(path, 'A schedule has "cron" or "every", not both. Remove one.');
  else if (cron) schedule = { ...common, kind: 'cron', cron };
  else if (every) {
    const period = report.attempt([...path, 'every'], () => periodOf(every));
    if (period && startMs !== undefined)
      schedule = { ...common, kind: 'every', startMs, ...period };
    if (start && startMs !== undefined && (period?.unit === 'days' || period?.unit === 'months')) {
      // Every later fire time would keep the hour that the start was moved to.
      const written = parseTime(start, 'UTC');
      if (written !== startMs && written !== wallTime(startMs, timezone)) {
        report.add([...path, 'start'], 'The clocks skip this time. Start on another day.');
      }
    }
    if (!start && !report.hasUnreadable(path)) {
      report.add(
        path,
        '"every" counts from a first time. Add one, such as "start: 2027-01-01T00:00".',
      );
    }
  } else if (!report.hasUnreadable(path)) {
    report.add(path, 'This schedule says nothing of when. Add "cron", or "every" and "start".');
  }

  if (schedule && nextFire(schedule, (startMs ?? 0) - 1) === undefined) {
    const bounded = nextFire({ ...schedule, endMs: undefined }, (startMs ?? 0) - 1) !== undefined;
    report.add(
      [...path, bounded ? 'end' : 'cron'],
      `This schedule can never fire: ${bounded ? 'it ends before its first time. Move "end" later.' : 'no month that it names has such a day. Change the day or the month.'}`,
    );
    return undefined;
  }
  return schedule;
}
