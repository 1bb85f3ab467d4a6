import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as esbuild from 'esbuild';
import manifest from '../../package.json' with { type: 'json' };
import { ROOT } from './dist.ts';

const COMMON = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  format: 'esm',
  // The AWS SDK's ES modules can be shaken down to the commands in use; its CommonJS cannot.
  mainFields: ['module', 'main'],
  // Bundled CommonJS still calls `require` for Node's own modules.
  banner: {
    js: "import{createRequire as __requireFrom}from'node:module';const require=__requireFrom(import.meta.url);",
  },
  metafile: true,
  logLevel: 'silent',
} satisfies esbuild.BuildOptions;

/** The embedded runtime hands its interpreter every task, so it never validates or calls Lambda. */
const leaveOutUnusedImports: esbuild.Plugin = {
  name: 'leave-out-unused-imports',
  setup(build) {
    build.onResolve({ filter: /^(asl-validator|@aws-sdk\/)/ }, ({ path, importer }) =>
      importer.includes('/aws-local-stepfunctions/') ? { path, namespace: 'unused' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'module.exports = {}' }));
  },
};

/**
 * A client's schemas are plain data, but their computed keys make esbuild keep every one of them:
 * 69 KB for S3. Marked as pure, only those of the commands in use are left.
 */
const shakeSchemas: esbuild.Plugin = {
  name: 'shake-schemas',
  setup(build) {
    build.onLoad({ filter: /@aws-sdk\/client-.*\/schemas_0\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(
        /^(export var \w+\$ = )(\[[^;]*\]);$/gm,
        '$1/* @__PURE__ */ (() => $2)();',
      ),
    }));
  },
};

/** Entry points for people's machines. Each `import()` becomes a chunk that loads on demand. */
export async function bundle(
  name: string,
  outdir: string,
  entryPoints: Record<string, string>,
): Promise<void> {
  const { metafile } = await esbuild.build({
    ...COMMON,
    entryPoints,
    outdir,
    target: 'node20',
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    // Names stay, so that a stack trace in a bug report can be read.
    minifySyntax: true,
    plugins: [leaveOutUnusedImports],
    // zod is a dependency only for its types: loading its many files would slow every command.
    external: Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(
      (name) => name !== 'zod',
    ),
  });
  writeFileSync(join(outdir, `${name}.licenses.txt`), licensesOf(metafile));
}

export async function bundleLambda(name: string, outdir: string): Promise<void> {
  const { metafile } = await esbuild.build({
    ...COMMON,
    entryPoints: [`functions/lambda/${name}.ts`],
    outfile: join(outdir, 'index.mjs'),
    target: 'node24',
    minify: true,
    lineLimit: 500,
    plugins: [shakeSchemas],
    alias: { '@aws-sdk/credential-provider-node': './scripts/build/lambda-credentials.ts' },
  });
  writeFileSync(join(outdir, 'licenses.txt'), licensesOf(metafile));
}

/** The licence of every package that went into a bundle, each distinct text once. */
export function licensesOf({ inputs }: esbuild.Metafile): string {
  const folderOf = (input: string) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [];
  const owners = new Map<string, string[]>();
  for (const folder of new Set(Object.keys(inputs).flatMap(folderOf).sort())) {
    const read = (file: string) => readFileSync(join(ROOT, folder, file), 'utf8');
    const { name, license } = JSON.parse(read('package.json'));
    const files = readdirSync(join(ROOT, folder)).filter((file) => /^(licen|notice)/i.test(file));
    const text = files.map(read).join('\n') || `Licence: ${license}`;
    owners.set(text, [...(owners.get(text) ?? []), name]);
  }
  return [...owners].map(([text, names]) => `# ${names.join(', ')}\n\n${text}\n`).join('\n');
}
