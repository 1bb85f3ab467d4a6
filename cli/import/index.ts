import type { Problem } from '../../core/pipeline/problems.ts';
import { Refusal } from '../../core/refusal.ts';

export const IMPORT_FORMATS = ['emr-steps', 'azkaban'] as const;
export type ImportFormat = (typeof IMPORT_FORMATS)[number];

export interface ImportOptions {
  /** A cluster's id (`j-…`) or name. */
  cluster?: string;
  /** The zone of the old scheduler, for schedules and times that name none. */
  timezone?: string;
}

export interface Imported {
  yaml: string;
  /** What has no equivalent, and so needs a person. */
  unconverted: Problem[];
}

/** Throws a Refusal if nothing can be read at `path`. */
export async function importPipeline(
  format: ImportFormat,
  path: string,
  _options: ImportOptions = {},
): Promise<Imported> {
  throw new Refusal(`${path} cannot be imported as ${format} yet.`);
}
