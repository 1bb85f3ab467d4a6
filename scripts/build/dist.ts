/** Keeps dist/ usable throughout a build: files are replaced one at a time, and only if changed. */
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { digestOf } from '../../core/digest.ts';

export const ROOT = join(import.meta.dirname, '../..');
const DIST = join(ROOT, 'dist');
const STAMPS = join(DIST, '.stamps');
const SOURCES_OF_ALL = ['package.json', 'package-lock.json', 'scripts/build'];

export interface Target {
  /** The files and folders that it is made from. */
  sources: string[];
  /** Fills an empty folder, which is then merged into dist/. */
  make(outdir: string): Promise<void>;
}

interface Stamp {
  fingerprint: string;
  outputs: string[];
}

export async function refresh(name: string, target: Target): Promise<void> {
  const stampPath = join(STAMPS, `${name}.json`);
  const fingerprint = fingerprintOf([...SOURCES_OF_ALL, ...target.sources]);
  if (fs.existsSync(stampPath)) {
    const stamp = readStamp(stampPath);
    const complete = stamp.outputs.every((output) => fs.existsSync(join(DIST, output)));
    if (complete && stamp.fingerprint === fingerprint) return;
  }

  const outdir = fs.mkdtempSync(join(tmpdir(), `stepwell-${name}-`));
  try {
    await target.make(outdir);
    // The deepest go first, so that an entry point never names a chunk that is not there yet.
    const files = filesUnder(outdir).sort((a, b) => dirname(b).length - dirname(a).length);
    const outputs = files.map((file) => relative(outdir, file));
    for (const output of outputs) {
      const made = join(outdir, output);
      replace(join(DIST, output), fs.readFileSync(made), fs.statSync(made).mode);
    }
    replace(stampPath, Buffer.from(JSON.stringify({ fingerprint, outputs } satisfies Stamp)));
  } finally {
    fs.rmSync(outdir, { recursive: true });
  }
}

/** Removes what earlier builds left, which a running command may still have been loading. */
export function prune(): void {
  const stamps = filesUnder(STAMPS);
  const outputs = stamps.flatMap((stamp) => readStamp(stamp).outputs);
  const wanted = new Set([...stamps, ...outputs.map((output) => join(DIST, output))]);
  for (const file of filesUnder(DIST)) if (!wanted.has(file)) fs.rmSync(file);
}

function replace(path: string, bytes: Buffer, mode = 0o644): void {
  if (fs.existsSync(path) && fs.readFileSync(path).equals(bytes)) return;
  const draft = join(DIST, `.draft-${process.pid}`);
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(draft, bytes, { mode });
  fs.renameSync(draft, path);
}

const readStamp = (path: string): Stamp => JSON.parse(fs.readFileSync(path, 'utf8'));

function fingerprintOf(sources: string[]): string {
  const files = sources.flatMap((source) => filesUnder(join(ROOT, source)));
  return digestOf(files.map((file) => [file, fs.statSync(file).mtimeMs]));
}

function filesUnder(path: string): string[] {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (!stats) return [];
  if (stats.isFile()) return [path];
  return fs.readdirSync(path).flatMap((name) => filesUnder(join(path, name)));
}
