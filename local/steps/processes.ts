/**
 * Runs steps as processes. Each has its own process group and outlives the process that started
 * it, as a step on EMR would. Its folder says how it is doing, so any later process can take over.
 */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Ending, Runner, Stop, Task } from '../emr/model.ts';
import { type Bucket, commandOf } from './command.ts';

/** Whoever creates `pid` runs the command, so it runs once however often it is started. */
const SUPERVISOR = `
folder=$1; shift
trap : TERM INT HUP
set -C
{ echo $$ >"$folder/pid"; } 2>/dev/null || exit
"$@"
echo $? >"$folder/exit"
trap '' TERM
kill -TERM 0
`;

const POLL_MS = 50;
const SIGNALS = { interrupt: 'SIGTERM', kill: 'SIGKILL' } as const;

export interface ProcessOptions extends Bucket {
  /** Holds a folder for each step, with its `stdout` and `stderr`. */
  dir: string;
  envOf(task: Task): Promise<NodeJS.ProcessEnv>;
  /** The step could not be started for a reason that is not its own, such as a full disk. */
  broke(error: Error): void;
}

function numberIn(file: string): number | undefined {
  const text = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
  return text.endsWith('\n') ? Number(text) : undefined;
}

/** A process id is used again sooner or later, so the command line must name the step too. */
function supervisorOf(folder: string): number | undefined {
  const pid = numberIn(join(folder, 'pid'));
  try {
    const line =
      process.platform === 'linux'
        ? fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8')
        : execFileSync('ps', ['-ww', '-o', 'command=', '-p', `${pid}`], { stdio: 'pipe' });
    return line.includes(basename(folder)) ? pid : undefined;
  } catch {
    return undefined;
  }
}

export function stopProcess(folder: string, how: Stop): boolean {
  const pid = supervisorOf(folder);
  try {
    return pid !== undefined && process.kill(-pid, SIGNALS[how]);
  } catch {
    return false;
  }
}

export function processRunner(options: ProcessOptions): Runner {
  return (task) => {
    const folder = join(options.dir, task.id);
    let over = false;
    const ended = run(task, folder, options).finally(() => {
      over = true;
    });
    const stop = async (how: Stop) => {
      // It may not have written its process id yet.
      while (!over && !stopProcess(folder, how)) await sleep(POLL_MS);
    };
    return {
      ended: ended.catch((error) => new Promise<never>(() => options.broke(error))),
      stop: (how) => void stop(how),
      keepsClusterAwake: true,
    };
  };
}

async function run(task: Task, folder: string, options: ProcessOptions): Promise<Ending> {
  const logFile = join(folder, 'stderr');
  if (!fs.existsSync(join(folder, 'pid'))) {
    const refusal = await supervise(task, folder, options);
    if (refusal) return { succeeded: false, reason: `It could not be started: ${refusal}` };
  }
  // An earlier runtime may have started it, and it may be just about to write its process id.
  let exitCode = numberIn(join(folder, 'exit'));
  for (let misses = 0; exitCode === undefined && misses < 3; ) {
    misses = supervisorOf(folder) ? 0 : misses + 1;
    await sleep(POLL_MS);
    exitCode = numberIn(join(folder, 'exit'));
  }
  await fs.promises.rm(join(folder, 'work'), { recursive: true }).catch(() => {});
  if (exitCode === 0) return { succeeded: true };
  const reason =
    exitCode === undefined
      ? 'Its process was killed, or the machine was restarted.'
      : `Its command exited with ${exitCode}.`;
  return { succeeded: false, reason, logFile };
}

/** Starts the supervisor and waits for it. Resolves to the system's reason if it cannot start. */
async function supervise(task: Task, folder: string, options: ProcessOptions) {
  const command = commandOf(task, options);
  const env = { ...(await options.envOf(task)), ...command.env };
  const cwd = join(folder, 'work');
  fs.mkdirSync(cwd, { recursive: true });
  for (const [name, url] of Object.entries(command.files)) {
    if (fs.existsSync(url)) fs.copyFileSync(url, join(cwd, basename(name)));
  }
  const logs = ['stdout', 'stderr'].map((name) => fs.openSync(join(folder, name), 'a'));
  try {
    const words = ['-c', SUPERVISOR, 'stepwell', folder, ...command.words];
    const child = spawn('/bin/sh', words, { cwd, env, detached: true, stdio: ['ignore', ...logs] });
    await once(child, 'exit');
    return undefined;
  } catch (error) {
    return (error as Error).message;
  } finally {
    for (const log of logs) fs.closeSync(log);
  }
}
