import type { Item, Key, Table } from '../../functions/adapters/table.ts';

const MOST_ITEMS = 20_000;

interface Entry {
  writers: number;
  /** Rises whenever a write begins or ends. */
  changes: number;
  known?: { item: Item | undefined };
}

/**
 * Answers reads of single items from memory, which halves the calls that a run makes. They stay
 * consistent, because the runtime is its table's only writer and an item is known only while no
 * write of it is on its way.
 */
export function cached(table: Table): Table {
  const entries = new Map<string, Entry>();

  function entryOf({ pk, sk }: Key): Entry {
    const id = `${pk}\n${sk}`;
    let entry = entries.get(id);
    if (entry) return entry;
    if (entries.size >= MOST_ITEMS) {
      for (const [old, { writers }] of entries) if (writers === 0) entries.delete(old);
    }
    entry = { writers: 0, changes: 0 };
    entries.set(id, entry);
    return entry;
  }

  async function getMany(keys: Key[]): Promise<(Item | undefined)[]> {
    const reads = keys.map((key) => {
      const entry = entryOf(key);
      return { key, entry, changes: entry.changes, known: entry.known };
    });
    const misses = reads.filter(({ known }) => !known);
    const items = misses.length > 0 ? await table.getMany(misses.map(({ key }) => key)) : [];
    for (const [position, read] of misses.entries()) {
      const { entry } = read;
      read.known = { item: items[position] };
      if (entry.writers === 0 && entry.changes === read.changes) entry.known = read.known;
    }
    return reads.map(({ known }) => known?.item);
  }

  async function write<T>(key: Key, item: Item | undefined, call: () => Promise<T>): Promise<T> {
    const entry = entryOf(key);
    const changes = ++entry.changes;
    entry.known = undefined;
    entry.writers += 1;
    try {
      const result = await call();
      // Writes that overlap may land in either order.
      if (result !== false && entry.writers === 1 && entry.changes === changes) {
        entry.known = { item };
      }
      return result;
    } finally {
      entry.writers -= 1;
      entry.changes += 1;
    }
  }

  return {
    ...table,
    get: async (key) => (await getMany([key]))[0],
    getMany,
    swap: (item, expected) => write(item, item, () => table.swap(item, expected)),
    put: (item) => write(item, item, () => table.put(item)),
    delete: (key) => write(key, undefined, () => table.delete(key)),
  };
}
