/** A folder of a user's own, and the built command run inside it. */
import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';

export const ROOT = join(import.meta.dirname, '../..');
const CLI = join(ROOT, 'dist/cli.js');

export function project(files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'stepwell-cli-')));
  const children = [];
  const write = (path, content) => {
    fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
    fs.writeFileSync(
      join(folder, path),
      typeof content === 'string' ? content : JSON.stringify(content),
    );
  };
  for (const [path, content] of Object.entries(files)) write(path, content);
  onTestFinished(() => {
    for (const child of children) child.kill('SIGKILL');
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  });

  function launch(program, words, env = {}) {
    const home = { HOME: folder, npm_command: undefined, AWS_PROFILE: undefined };
    const child = spawn(program, words, { cwd: folder, env: { ...process.env, ...home, ...env } });
    children.push(child);
    const seen = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        seen[name] += text;
      });
    }
    const ended = new Promise((resolve) => child.on('close', (code) => resolve({ code, ...seen })));
    const says = (text) =>
      vi.waitUntil(() => (seen.stdout + seen.stderr).includes(text), { timeout: 40_000 });
    return { child, ended, says, seen };
  }

  const start = (line, env) => launch(process.execPath, [CLI, ...line.split(' ')], env);
  return {
    folder,
    write,
    launch,
    start,
    run: (line, env) => start(line, env).ended,
    read: (path) => fs.readFileSync(join(folder, path), 'utf8'),
    has: (path) => fs.existsSync(join(folder, path)),
  };
}

export const jsonLines = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
