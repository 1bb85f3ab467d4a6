/** Bundles the simulator's worker, which then runs much faster than under a loader. */
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Replaces the one place in a source file that holds `find`. White space does not count. */
export interface Patch {
  file: string;
  find: string;
  replace: string;
}

export function applyPatch(source: string, { file, find, replace }: Patch): string {
  const signs = [...find.replace(/\s/g, '')].map((sign) => sign.replace(/\W/, '\\$&'));
  const pattern = new RegExp(signs.join('\\s*'), 'g');
  const found = source.match(pattern)?.length ?? 0;
  if (found !== 1) throw new Error(`${file} holds this ${found} times, not once: ${find}`);
  return source.replace(pattern, () => replace);
}

let scratch: string | undefined;

function scratchFolder(): string {
  if (scratch) return scratch;
  const folder = mkdtempSync(join(tmpdir(), 'stepwell-simulation-'));
  process.once('exit', () => rmSync(folder, { recursive: true }));
  scratch = folder;
  return folder;
}

/** Resolves to the bundle's path. The checkout is left as it is. */
export async function bundleWorker(patches: Patch[] = []): Promise<string> {
  const outfile = join(mkdtempSync(join(scratchFolder(), 'bundle-')), 'worker.mjs');
  const unapplied = new Set(patches);
  const load = ({ path }: { path: string }) => {
    let source = readFileSync(path, 'utf8');
    for (const patch of patches.filter(({ file }) => file === relative(ROOT, path))) {
      source = applyPatch(source, patch);
      unapplied.delete(patch);
    }
    const url = JSON.stringify(pathToFileURL(path));
    return { contents: source.replaceAll('import.meta.url', url), loader: 'ts' as const };
  };
  await build({
    entryPoints: [join(ROOT, 'test/simulation/worker.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    logLevel: 'silent',
    banner: {
      js: "const require = (await import('node:module')).createRequire(import.meta.url);",
    },
    plugins: [{ name: 'patches', setup: ({ onLoad }) => onLoad({ filter: /\.ts$/ }, load) }],
  });
  for (const { file } of unapplied) throw new Error(`${file} is not part of the simulation.`);
  return outfile;
}
