import { expect, it } from 'vitest';
import { VirtualClock } from '../support/clock.ts';
import { seeded } from '../support/random.ts';

it('fires timers by time and then by order, letting promises settle in between', async () => {
  const clock = new VirtualClock(0);
  const random = seeded(3);
  const delays = Array.from({ length: 500 }, () => random.between(0, 50));
  const fired = [];
  delays.forEach(async (ms, order) => {
    await clock.sleep(ms);
    for (let hop = random.between(0, 9); hop > 0; hop--) await null;
    fired.push([clock.now(), order]);
  });
  await clock.advance(50);
  expect(fired).toEqual(delays.map((ms, order) => [ms, order]).sort(([a], [b]) => a - b));
});

it("drives a library's own timers, and hands the globals back", async () => {
  const { setTimeout: real } = globalThis;
  const clock = new VirtualClock(0);
  const seen = [];
  clock.after(0, () => {
    clearTimeout(setTimeout(() => seen.push('cleared'), 5));
    setTimeout(() => seen.push(Date.now()), 365 * 86_400_000);
  });
  expect(await clock.run(() => seen.length > 0, Number.MAX_SAFE_INTEGER)).toBe(true);
  expect(seen).toEqual([365 * 86_400_000]);
  expect(globalThis.setTimeout).toBe(real);
});
