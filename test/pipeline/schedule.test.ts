import fc from 'fast-check';
import { DateTime } from 'luxon';
import { describe, expect, it } from 'vitest';
import {
  logicalTimeOf,
  nextFire,
  nextLogicalTime,
  previousFire,
} from '../../core/schedule/times.ts';
import { isoTime, parseTime } from '../../core/time.ts';
import { planOf, problemsOf } from './project.ts';

const pipeline = (schedule) =>
  `stages: {a: {shell: x}}\njobs: {j: {targets: a, schedule: ${JSON.stringify(schedule)}}}`;
const scheduleOf = (schedule) => planOf(pipeline(schedule)).jobs[0].schedule;

/** The next fire times, as the schedule's own clocks show them. Each is also found going back. */
function fires(written, after, count, format = 'MM-dd HH:mmZ') {
  const schedule = scheduleOf(written);
  const times = [];
  for (
    let at = nextFire(schedule, parseTime(after, schedule.timezone));
    at && times.length < count;
    at = nextFire(schedule, at)
  ) {
    expect(previousFire(schedule, at)).toBe(at);
    if (times.length) expect(previousFire(schedule, at - 1)).toBe(times.at(-1));
    times.push(at);
  }
  return times.map((at) => DateTime.fromMillis(at, { zone: schedule.timezone }).toFormat(format));
}

const timezone = 'America/New_York';

describe('every', () => {
  const old = { every: '3m', start: '2013-12-30T14:55', timezone: 'Asia/Shanghai' };

  it('finds the next time over 100,000 periods on', () => {
    expect(fires(old, '2014-07-28 19:57:36', 1, 'yyyy-MM-dd HH:mm:ss')).toEqual([
      '2014-07-28 19:58:00',
    ]);
  });

  it('does not count up: 30 billion periods on is as easy', () => {
    const everySecond = { every: '1s', start: '1970-01-02' };
    expect(fires(everySecond, '2999-01-01', 1, 'yyyy HH:mm:ss')).toEqual(['2999 00:00:01']);
  });

  it('goes monthly from 31 January to 28 February, then 31 March', () => {
    const monthly = { every: '1 month', start: '2027-01-31' };
    expect(fires(monthly, '2027-01-01', 4, 'MM-dd')).toEqual(['01-31', '02-28', '03-31', '04-30']);
    expect(fires(monthly, '2400-02-01', 2, 'MM-dd')).toEqual(['02-29', '03-31']);
  });

  it('keeps 1d to the clock and 24h to elapsed time', () => {
    const start = '2027-03-13 12:00';
    expect(fires({ every: '1d', start, timezone }, start, 1)).toEqual(['03-14 12:00-4']);
    expect(fires({ every: '24h', start, timezone }, start, 1)).toEqual(['03-14 13:00-4']);
  });
});

describe('when the clocks change', () => {
  const daily = (time) => [
    { cron: `${time.slice(3)} ${time.slice(0, 2)} * * *`, timezone },
    { every: '1d', start: `2020-01-01 ${time}`, timezone },
  ];

  it.each(daily('02:30'))('fires a skipped 02:30 once, at 03:30: %j', (schedule) => {
    expect(fires(schedule, '2027-03-13', 3)).toEqual([
      '03-13 02:30-5',
      '03-14 03:30-4',
      '03-15 02:30-4',
    ]);
    expect(fires(schedule, '2027-03-14 03:10', 1)).toEqual(['03-14 03:30-4']);
  });

  it.each(daily('01:30'))('fires a repeated 01:30 once, the first time: %j', (schedule) => {
    expect(fires(schedule, '2027-11-07', 2)).toEqual(['11-07 01:30-4', '11-08 01:30-5']);
    expect(fires(schedule, '2027-11-07T01:10-05:00', 1)).toEqual(['11-08 01:30-5']);
  });

  it('keeps 0 */2 * * * rising across either change', () => {
    const schedule = { cron: '0 */2 * * *', timezone };
    expect(fires(schedule, '2027-03-13 23:00', 4, 'HHZ')).toEqual(['00-5', '03-4', '04-4', '06-4']);
    expect(fires(schedule, '2027-11-06 23:00', 3, 'HHZ')).toEqual(['00-4', '02-5', '04-5']);
  });

  it.each(['0 * * * *', '@hourly', '0 0-23 * * *'])('leaves no hour out of %s', (cron) => {
    expect(fires({ cron, timezone }, '2027-11-07', 3, 'HHZ')).toEqual(['01-4', '01-5', '02-5']);
    expect(fires({ cron, timezone }, '2027-03-14', 3, 'HHZ')).toEqual(['01-5', '03-4', '04-4']);
  });

  it('fires once where a moved time meets a real one', () => {
    const schedule = { cron: '15,45 2,3 * * *', timezone };
    expect(fires(schedule, '2027-03-14', 3)).toEqual([
      '03-14 03:15-4',
      '03-14 03:45-4',
      '03-15 02:15-4',
    ]);
  });

  it('copes with a skipped midnight, a half-hour change and a skipped day', () => {
    expect(fires({ cron: '@daily', timezone: 'America/Sao_Paulo' }, '2018-11-03', 2)).toEqual([
      '11-04 01:00-2',
      '11-05 00:00-2',
    ]);
    expect(
      fires({ cron: '15 2 * * *', timezone: 'Australia/Lord_Howe' }, '2027-10-03', 2, 'dd HH:mm'),
    ).toEqual(['03 02:45', '04 02:15']);
    expect(
      fires({ cron: '0 12 * * *', timezone: 'Pacific/Apia' }, '2011-12-29', 3, 'MM-dd'),
    ).toEqual(['12-29', '12-31', '01-01']);
  });
});

describe('cron', () => {
  const last = (day) => day.day === day.daysInMonth;
  const DAYS = [
    ['* * *', () => true],
    ['1 * *', ({ day }) => day === 1],
    ['31 * *', ({ day }) => day === 31],
    ['29 feb *', ({ day, month }) => day === 29 && month === 2],
    ['1,30 * *', ({ day }) => day === 1 || day === 30],
    ['*/10 * *', ({ day }) => day % 10 === 1],
    ['L * *', last],
    ['1,L */3 *', (day) => (day.day === 1 || last(day)) && day.month % 3 === 1],
    ['? * mon-fri', ({ weekday }) => weekday <= 5],
    ['* * 7', ({ weekday }) => weekday === 7],
    ['* * FRI-SUN', ({ weekday }) => weekday >= 5],
    ['* * */2', ({ weekday }) => (weekday % 7) % 2 === 0],
    ['* * 5L', (day) => day.weekday === 5 && day.day + 7 > day.daysInMonth],
    ['* * FRI#5', ({ weekday, day }) => weekday === 5 && day > 28],
    ['* * 0#1', ({ weekday, day }) => weekday === 7 && day <= 7],
    ['13 * 5', ({ weekday, day }) => weekday === 5 || day === 13],
    [
      '30 2,3 1',
      ({ weekday, day, month }) => [2, 3].includes(month) && (weekday === 1 || day === 30),
    ],
    [
      'LW * *',
      (day) => day.weekday <= 5 && day.day + (day.weekday === 5 ? 2 : 0) >= day.daysInMonth,
    ],
  ];
  const calendar = Array.from({ length: 4000 }, (_, days) =>
    DateTime.utc(2023, 1, 1).plus({ days }),
  );

  it.each(DAYS)('agrees with a search of the calendar, both ways, for days %s', (days, matches) => {
    const schedule = scheduleOf({ cron: `5/30 0,22 ${days}` });
    const all = calendar
      .filter(matches)
      .flatMap((day) => [5, 35, 1325, 1355].map((minutes) => day.toMillis() + minutes * 60_000));
    const anyTime = fc.integer({ min: Date.UTC(2026, 0), max: Date.UTC(2029, 0) });
    const monthEnds = [2027, 2028].flatMap((year) =>
      [-40, -2, 0, 23].map((hours) => Date.UTC(year, 2, 1, hours)),
    );
    for (const at of [...monthEnds, ...fc.sample(anyTime, { seed: 6, numRuns: 12 })]) {
      expect(nextFire(schedule, at)).toBe(all.find((time) => time > at));
      expect(previousFire(schedule, at)).toBe(all.findLast((time) => time <= at));
    }
  });
});

describe('start and end', () => {
  const bounded = { cron: '0 3 * * *', start: '2027-01-02T03:00', end: '2027-01-03' };

  it('includes both, and all of an end that is a bare date', () => {
    expect(fires(bounded, '2020-01-01', 9, 'MM-dd')).toEqual(['01-02', '01-03']);
    expect(previousFire(scheduleOf(bounded), Date.UTC(2027, 0, 2, 2))).toBeUndefined();
    expect(isoTime(previousFire(scheduleOf(bounded), Date.UTC(2030, 0)))).toBe(
      '2027-01-03T03:00:00Z',
    );
  });

  it('lets logical times run on before the start', () => {
    const schedule = scheduleOf({ every: '1mo', start: '2027-03-31', logicalTime: 'previous' });
    expect(isoTime(logicalTimeOf(schedule, schedule.startMs))).toBe('2027-02-28T00:00:00Z');
    expect(isoTime(nextLogicalTime(schedule, Date.UTC(2020, 0, 1)))).toBe('2020-01-31T00:00:00Z');
  });
});

it.each([
  [{ cron: '0 0 30 2 *' }, 'can never fire'],
  [{ cron: '0 0 31 4,6 *' }, 'can never fire'],
  [{ cron: '0 3 1 * *', start: '2027-01-02', end: '2027-01-30' }, 'ends before its first time'],
  [{ every: '1h', start: '2027-01-02', end: '2027-01-01' }, 'ends before its first time'],
  [{ cron: '0 0 3 * * ?' }, 'From Quartz'],
  [{ cron: '61 * * * *' }, 'not valid cron'],
  [{ cron: 'H * * * *' }, 'not valid cron'],
  [{ cron: '*/0 * * * *' }, 'not valid cron'],
  [{ cron: '1x 2 * * *' }, 'not valid cron'],
  [{ cron: '@reboot' }, 'Choose from'],
  [{ cron: '@daily', timezone: 'Shanghai' }, 'Did you mean "Asia/Shanghai"'],
  [{ cron: '@daily', timezone: 'CST' }, 'several zones'],
  [{ every: '1d', start: '2027-03-14 02:30', timezone }, 'clocks skip this time'],
  [{ every: '3m' }, 'counts from a first time'],
  [{ every: '0s', start: '2027-01-01' }, 'whole number'],
  [{ every: '1d12h', start: '2027-01-01' }, 'write 36h'],
  [{ every: '3m', cron: '@daily' }, 'not both'],
  [{ missed: 'all' }, 'nothing of when'],
])('refuses the schedule %j', (schedule, why) => {
  expect(problemsOf(pipeline(schedule))).toEqual([expect.stringContaining(why)]);
});
