import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file that the build made, whether this runs from source or from a bundle. */
export const distFile = (name: string): string =>
  join(dirname(createRequire(import.meta.url).resolve('stepwell/package.json')), 'dist', name);
