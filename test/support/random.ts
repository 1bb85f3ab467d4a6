import { createHash } from 'node:crypto';

export interface Random {
  /** In [0, 1). */
  next(): number;
  /** A whole number, both ends included. */
  between(min: number, max: number): number;
  chance(probability: number): boolean;
  pick<T>(items: readonly T[]): T;
  /** Twelve hexadecimal digits. */
  id(): string;
}

/** Streams of one seed are independent, so drawing from one never changes another. */
export function seeded(seed: number, stream = ''): Random {
  const digest = createHash('sha256').update(`${seed}/${stream}`).digest();
  let [a = 0, b = 0, c = 0, d = 0] = [0, 4, 8, 12].map((at) => digest.readInt32LE(at));
  // Marsaglia's xorshift128.
  const next = () => {
    const t = a ^ (a << 11);
    [a, b, c] = [b, c, d];
    d = d ^ (d >>> 19) ^ t ^ (t >>> 8);
    return (d >>> 0) / 2 ** 32;
  };
  const between = (min: number, max: number) => min + Math.floor(next() * (max - min + 1));
  const hex = () => between(0, 0xffffff).toString(16).padStart(6, '0');
  return {
    next,
    between,
    chance: (probability) => next() < probability,
    pick: <T>(items: readonly T[]) => items[between(0, items.length - 1)] as T,
    id: () => hex() + hex(),
  };
}
