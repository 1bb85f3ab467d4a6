/** Sets a key of a cache, which holds only the `most` keys that were set last. */
export function keep<K, V>(cache: Map<K, V>, key: K, value: V, most: number): V {
  cache.delete(key);
  cache.set(key, value);
  for (const oldest of [...cache.keys()].slice(0, -most)) cache.delete(oldest);
  return value;
}
