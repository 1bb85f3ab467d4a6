import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { cached } from '../../local/runtime/cache.ts';
import { type OpenTable, openTable } from '../../local/runtime/table.ts';
import { VirtualClock } from '../support/clock.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';

const item = (pk, sk, rest = {}) => ({ pk, sk, rev: 'r1', format: 1, body: '{}', ...rest });
const sortKeys = (items) => items.map(({ sk }) => sk);

describe.each([
  ['memoryTable', async () => ({ table: memoryTable(), close() {} })],
  ['cached', async () => ({ table: cached(memoryTable()), close() {} })],
  ['dynamoTable on dynalite', (dir) => openTable(join(dir, 'socket'), join(dir, 'table'))],
])('%s', (_, open) => {
  const dir = mkdtempSync(join(tmpdir(), 'sw-'));
  let table: OpenTable['table'];
  let close: OpenTable['close'];
  beforeAll(async () => {
    ({ table, close } = await open(dir));
  });
  afterAll(async () => {
    await close();
    rmSync(dir, { recursive: true });
  });

  it('gives back what was put, until it is deleted', async () => {
    const whole = item('one', '键', { body: '"😀"', watch: 'a b', expires: 2_000_000_000 });
    await table.put(whole);
    expect(await table.get({ pk: 'one', sk: '键' })).toEqual(whole);
    await table.delete(whole);
    await table.delete(whole);
    expect(await table.get(whole)).toBeUndefined();
  });

  it('swaps only over the version expected, and accepts a repeat of its own write', async () => {
    expect(await table.swap(item('swap', 'a'), 'r0')).toBe(false);
    expect(await table.swap(item('swap', 'a'), undefined)).toBe(true);
    expect(await table.swap(item('swap', 'a'), undefined)).toBe(true);
    expect(await table.swap(item('swap', 'a', { rev: 'r2' }), undefined)).toBe(false);
    const racers = Array.from({ length: 20 }, (_, n) => item('swap', 'a', { rev: `racer${n}` }));
    const won = await Promise.all(racers.map((racer) => table.swap(racer, 'r1')));
    expect(racers.filter((_, n) => won[n])).toEqual([await table.get({ pk: 'swap', sk: 'a' })]);
  });

  it('gets many in the order asked, with gaps and repeats, past one batch', async () => {
    await table.put(item('many', '7'));
    await table.put(item('many', '130'));
    const keys = [...Array(140).keys(), 7].map((n) => ({ pk: 'many', sk: `${n}` }));
    const found = await table.getMany(keys);
    expect(found.flatMap((one, at) => (one ? [[at, one.sk]] : []))).toEqual([
      [7, '7'],
      [130, '130'],
      [140, '7'],
    ]);
  });

  it('queries by UTF-8 order, in both directions', async () => {
    for (const sk of ['😀', 'b#2', 'Z', '\uffee', 'b#1', 'b#3', 'c'])
      await table.put(item('q', sk));
    await table.put(item('q2', 'b#0'));
    const query = async (range) => sortKeys(await table.query({ pk: 'q', ...range }));

    expect(await query({})).toEqual(['Z', 'b#1', 'b#2', 'b#3', 'c', '\uffee', '😀']);
    expect(await query({ prefix: 'b#', after: 'b#1' })).toEqual(['b#2', 'b#3']);
    expect(await query({ descending: true, after: 'c', limit: 2 })).toEqual(['b#3', 'b#2']);
  });

  it('queries past a page of a megabyte', async () => {
    const body = 'x'.repeat(390_000);
    for (const sk of '12345') await table.put(item('large', sk, { body }));
    expect(sortKeys(await table.query({ pk: 'large' }))).toEqual([...'12345']);
  });

  it('refuses an item over 400 KB and a key that is empty or too long', async () => {
    const tooLarge = item('bad', 'a', { body: 'x'.repeat(410_000) });
    for (const bad of [tooLarge, item('bad', ''), item('bad', 'x'.repeat(1025))]) {
      await expect(table.put(bad)).rejects.toMatchObject({ name: 'ValidationException' });
    }
  });

  it('indexes only items that are due, without their bodies', async () => {
    await table.put(item('due', 'early', { due: 0, watch: 'x' }));
    await table.put(item('due', 'late', { due: 200 }));
    await table.put(item('due', 'done', { due: 50 }));
    await table.put(item('due', 'done'));

    expect(await table.due(199)).toEqual([{ pk: 'due', sk: 'early', due: 0, watch: 'x' }]);
    expect(sortKeys(await table.due(Infinity)).sort()).toEqual(['early', 'late']);
  });
});

it("lets the twin's index lag behind its items", async () => {
  let now = 0;
  const table = memoryTable({ clock: { now: () => now }, indexLagMs: 1000 });
  await table.put(item('a', 'a', { due: 0 }));
  expect(await table.due(1)).toEqual([]);
  now = 1000;
  await table.delete({ pk: 'a', sk: 'a' });
  expect(await table.due(1)).toHaveLength(1);
  now = 2000;
  expect(await table.due(1)).toEqual([]);
});

it('never answers from the cache with anything but what is stored, however calls overlap', async () => {
  const clock = new VirtualClock(0);
  const random = seeded(5);
  const stored = memoryTable();
  const delay = () => clock.sleep(random.between(1, 9));
  const slowly =
    (call) =>
    async (...args) => {
      await delay();
      const result = await call(...args);
      await delay();
      if (random.chance(0.05)) throw new Error('The reply was lost');
      return result;
    };
  const calls = ['getMany', 'swap', 'put', 'delete'].map((name) => [name, slowly(stored[name])]);
  const table = cached(Object.fromEntries(calls));
  const key = { pk: 'a', sk: 'a' };
  const hits = [];

  for (let turn = 0; turn < 3000; turn++) {
    const truth = await stored.get(key);
    const next = { ...item('a', 'a'), rev: `r${turn}` };
    const askedAt = clock.now();
    const read = async () => {
      const answer = await table.get(key).catch(() => {});
      if (clock.now() === askedAt) hits.push({ answer, truth });
    };
    const write = random.pick([
      () => table.put(next),
      () => table.swap(next, truth?.rev),
      () => table.delete(key),
    ]);
    void (random.chance(0.85) ? read() : write().catch(() => {}));
    await clock.advance(random.between(0, 8));
  }
  expect(hits.length).toBeGreaterThan(100);
  expect(hits.filter(({ answer, truth }) => answer?.rev !== truth?.rev)).toEqual([]);
});
