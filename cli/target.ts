/** Opens the deployed stack or the embedded runtime, as the options say. */
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { createClient } from '../client/client.ts';
import type { Connection } from '../client/connection.ts';
import { planOf } from '../client/context.ts';
import { differences } from '../client/drift.ts';
import type { Client } from '../client/index.ts';
import type { Loaded } from '../core/pipeline/load.ts';
import { hasLocalState } from '../local/folder.ts';
import type { Options } from './options.ts';
import { findFile, readPipeline, requireFile, requirePipeline } from './pipeline-file.ts';
import { warn } from './terminal/screen.ts';

/** Only a command that starts work reads the file, so the others still work while it is broken. */
export type Purpose = 'start' | 'look';

export async function withClient<T>(
  options: Options,
  purpose: Purpose,
  use: (client: Client) => Promise<T>,
): Promise<T> {
  const connection = options.local
    ? await openLocal(options, await toPublish(options, purpose))
    : await openStack(options);
  const client = createClient(connection);
  try {
    if (!options.local && purpose === 'start') {
      const drift = await driftOf(connection, options);
      if (drift) warn(`${drift} This uses what is deployed; \`npx cdk deploy\` updates it.`);
    }
    return await use(client);
  } finally {
    await client.close();
  }
}

export async function openStack({ stack }: Options) {
  const { connectStack } = await import('../client/stack.ts');
  return connectStack({ stack });
}

/** The pipeline to publish to the embedded runtime. A runtime that has none yet needs it to look. */
async function toPublish(options: Options, purpose: Purpose): Promise<Loaded | undefined> {
  const file = resolve(requireFile(options));
  const hasState = existsSync(dirname(file)) && hasLocalState(file, options.emr === true);
  return purpose === 'look' && hasState ? undefined : requirePipeline(options);
}

export async function openLocal(options: Options, loaded?: Loaded, { schedules = false } = {}) {
  const pipelineFile = resolve(requireFile(options));
  const emr = options.emr ? await realEmr() : undefined;
  const { connectLocal } = await import('../local/connect.ts');
  const local = await connectLocal({ pipelineFile, loaded, emr: emr !== undefined, schedules });
  if (!emr) return local;
  return { ...local, target: { ...local.target, region: emr.region }, readLog: emr.readLog };
}

async function realEmr() {
  const { signedInRegion } = await import('../client/stack.ts');
  const { emrLogReader } = await import('../client/emr-logs.ts');
  return { region: await signedInRegion(), readLog: emrLogReader() };
}

/** How the pipeline file differs from what is deployed, if there is a file and it does. */
export async function driftOf(connection: Connection, options: Options) {
  const file = findFile(options);
  if (file === undefined) return undefined;
  const loaded = await readPipeline(options);
  if ('problems' in loaded) return `${file} does not pass \`stepwell check\`.`;
  const deployed = await planOf(connection);
  const changed = differences(loaded.plan, deployed);
  return changed && `${file} differs from the stack ${connection.target.name} in ${changed}.`;
}
