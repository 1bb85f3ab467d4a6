/** Other programs, kept away from any real AWS account. */
import { type ExecFileOptions, execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../scripts/build/dist.ts';

export type Options = Pick<ExecFileOptions, 'cwd' | 'env' | 'uid' | 'gid'>;

/** The caller's environment with dummy credentials, and every AWS endpoint on loopback. */
export function offlineEnv(endpoint = 'http://127.0.0.1:9'): NodeJS.ProcessEnv {
  const others = Object.entries(process.env).filter(([name]) => !/^(AWS_|AIRFLOW|PG)/.test(name));
  return {
    ...Object.fromEntries(others),
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_REGION: 'us-east-1',
    AWS_DEFAULT_REGION: 'us-east-1',
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ENDPOINT_URL: endpoint,
  };
}

/** Rejects unless the program exits with 0. */
export async function run(program: string, args: string[], options: Options = {}) {
  const given = { cwd: ROOT, env: offlineEnv(), maxBuffer: 1 << 28, ...options };
  const startedAt = performance.now();
  const { stdout } = await promisify(execFile)(program, args, given);
  return { stdout, seconds: (performance.now() - startedAt) / 1000 };
}

export const node = (args: string[], options?: Options) => run(process.execPath, args, options);

/** The built command. */
export const stepwell = (args: string[], options?: Options) =>
  node([join(ROOT, 'dist/cli.js'), ...args], options);

export async function inScratch<T>(use: (dir: string) => Promise<T>): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), 'stepwell-bench-'));
  try {
    return await use(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function repeat<T>(times: number, sample: () => Promise<T>): Promise<T[]> {
  const samples: T[] = [];
  while (samples.length < times) samples.push(await sample());
  return samples;
}
