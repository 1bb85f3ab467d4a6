import { setTimeout } from 'node:timers/promises';

/** Resolves to the first truthy value that `look` gives. */
export async function eventually<T>(
  what: string,
  look: () => T | Promise<T>,
  { timeoutMs = 90_000, everyMs = 200 } = {},
): Promise<Exclude<NonNullable<T>, false>> {
  const giveUpAt = Date.now() + timeoutMs;
  for (;;) {
    const value = await look();
    if (value) return value as Exclude<NonNullable<T>, false>;
    if (Date.now() > giveUpAt) throw new Error(`Waited ${timeoutMs / 1000} s for ${what}`);
    await setTimeout(everyMs);
  }
}
