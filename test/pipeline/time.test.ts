import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Refusal } from '../../core/refusal.ts';
import { formatDuration, isoTime, parseDuration, parseTime, startOf } from '../../core/time.ts';

describe('times as people type them', () => {
  it.each([
    '2027-01-31T03:00',
    '2027-01-31 03:00:00',
    ' 2027-1-31  3:00 ',
    '2027/01/31 03:00',
    '2027-01-31t03',
    '31 Jan 2027 03:00',
    'January 31, 2027, 3 am',
    '20270131T030000',
    '2027-01-31 3:00 am',
    '２０２７-０１-３１ ０３：００',
    '2027-01-31T03:00:00.999+08:00',
    '2027-01-31T03:00+0800',
    '2027-01-30T19:00:00Z',
    '2027-01-30 7:00 PM UTC',
    '2027-01-30T13:30-05:30',
  ])('reads %j', (text) => {
    expect(isoTime(parseTime(text, 'Asia/Shanghai'))).toBe('2027-01-30T19:00:00Z');
  });

  it.each([
    ['01/02/2027', 'year first'],
    ['yesterday', 'year first'],
    ['1801335600', 'year first'],
    ['2027-01-31 03:00 CST', 'year first'],
    ['', 'year first'],
    ['2027-02-29', 'no such day'],
    ['2027-01-31T25:00', 'no such day or hour'],
    ['0027-01-31', 'outside the years'],
  ])('refuses %j', (text, why) => {
    expect(() => parseTime(text, 'UTC')).toThrow(why);
  });

  it('takes the first of a time that comes twice, and moves a skipped one on', () => {
    expect(isoTime(parseTime('2027-11-07 01:30', 'America/New_York'))).toBe('2027-11-07T05:30:00Z');
    expect(isoTime(parseTime('2027-03-14 02:30', 'America/New_York'))).toBe('2027-03-14T07:30:00Z');
  });
});

describe('durations', () => {
  it.each([
    '90m',
    '1h30m',
    '1h 30m',
    '1.5h',
    '90 minutes',
    '1 Hour and 30 mins',
    '5400s',
    'PT1H30M',
  ])('reads %j', (text) => expect(parseDuration(text)).toBe(5_400_000));

  it.each(['90', '', '-5m', '1:30', '1,5h', '5 parsecs', '1h1h', '1M', '1y', 'P'])(
    'refuses %j',
    (text) => expect(() => parseDuration(text)).toThrow(Refusal),
  );

  it('reads back what it prints', () => {
    const roundTrip = fc.property(fc.nat(10_000_000), (seconds) => {
      expect(parseDuration(formatDuration(seconds * 1000))).toBe(seconds * 1000);
    });
    fc.assert(roundTrip, { seed: 1 });
  });
});

it.each([
  ['hour', 'Asia/Kolkata', '2027-01-06T10:10:00Z', '2027-01-06T09:30:00Z'],
  ['hour', 'America/New_York', '2027-11-07T06:30:00Z', '2027-11-07T06:00:00Z'],
  ['day', 'Asia/Shanghai', '2027-01-01T19:00:00Z', '2027-01-01T16:00:00Z'],
  ['day', 'America/Sao_Paulo', '2018-11-04T15:00:00Z', '2018-11-04T03:00:00Z'],
  ['week', 'UTC', '2027-01-03T23:00:00Z', '2026-12-28T00:00:00Z'],
  ['month', 'America/New_York', '2027-03-20T00:00:00Z', '2027-03-01T05:00:00Z'],
])('finds the start of the %s in %s at %s', (per, zone, time, start) => {
  expect(isoTime(startOf(per, Date.parse(time), zone))).toBe(start);
});
