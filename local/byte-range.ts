/** The bytes `start` up to `end` that an HTTP range selects from an object of `size` bytes. */
export function byteRange(range: string | undefined, size: number): { start: number; end: number } {
  const [, first = '0', last = ''] = /^bytes=(\d*)-(\d*)$/.exec(range ?? '') ?? [];
  if (first === '') return { start: Math.max(0, size - Number(last)), end: size };
  return {
    start: Math.min(size, Number(first)),
    end: last === '' ? size : Math.min(size, Number(last) + 1),
  };
}
