import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { openJournal } from '../../local/runtime/journal.ts';
import { stepProcesses } from '../../local/steps/processes.ts';
import { awaitRelease, eventually, isAlive } from './project.ts';

function setUp() {
  const dir = fs.mkdtempSync(join(tmpdir(), 'sw-'));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  const env = { PATH: `${dir}:${process.env.PATH}`, OUT: dir };
  const options = { dir, bucket: 'b', bucketDir: join(dir, 'the bucket'), envOf: async () => env };
  const read = (name) => fs.existsSync(join(dir, name)) && fs.readFileSync(join(dir, name), 'utf8');
  return { dir, read, start: (task) => stepProcesses(options).runner({ id: 's-1', ...task }) };
}

const shell = (script) => ({
  kind: 'step',
  config: { Jar: 'command-runner.jar', Args: ['bash', '-c', script] },
});

it('runs a step once, however many runtimes start it, and gives each its result', async () => {
  const { dir, read, start } = setUp();
  const task = shell(`echo ran >>"$OUT/ran"; ${awaitRelease()}; exit 3`);
  const racers = [start(task), start(task), start(task)];
  await eventually(() => read('ran'));
  fs.writeFileSync(join(dir, 'go'), '');
  const endings = [...(await Promise.all(racers.map((one) => one.ended))), await start(task).ended];

  expect(read('ran')).toBe('ran\n');
  expect(new Set(endings.map(({ reason }) => reason))).toEqual(
    new Set(['Its command exited with 3.']),
  );
});

it("kills a step's whole group, and never takes that for a success", async () => {
  const { read, start } = setUp();
  const running = start(shell(`trap '' TERM; sleep 600 & echo $! >"$OUT/child"; wait`));
  const child = Number(await eventually(() => read('child')));
  running.stop('kill');
  expect((await running.ended).succeeded).toBe(false);
  expect(await eventually(() => !isAlive(child))).toBe(true);
});

it('takes no stranger for a step that a restart of the machine ended', async () => {
  const { dir, read, start } = setUp();
  fs.mkdirSync(join(dir, 's-1'));
  fs.writeFileSync(join(dir, 's-1/pid'), `${process.pid}\n`);
  expect((await start(shell('echo ran >"$OUT/ran"')).ended).reason).toContain('restarted');
  expect(read('ran')).toBe(false);
});

it('runs a step whose first start found no room on the disk', async () => {
  const { dir, start } = setUp();
  fs.mkdirSync(join(dir, 's-1'));
  fs.writeFileSync(join(dir, 's-1/pid'), '');
  fs.utimesSync(join(dir, 's-1/pid'), 0, 0);
  expect(await start(shell('true')).ended).toEqual({ succeeded: true });
});

it('hands a Serverless job run to spark-submit, with its files and environment', async () => {
  const { dir, read, start } = setUp();
  const script = '#!/bin/sh\nprintf "%s\\n" "$@" "$GREETING"; cat lookup.csv';
  fs.writeFileSync(join(dir, 'spark-submit'), script, { mode: 0o755 });
  fs.mkdirSync(join(dir, 'the bucket/hash'), { recursive: true });
  fs.writeFileSync(join(dir, 'the bucket/hash/lookup.csv'), 'a,b');
  const sparkSubmit = {
    entryPoint: 's3://b/hash/job.py',
    entryPointArguments: ['$HOME; x'],
    sparkSubmitParameters: `--files s3://b/hash/lookup.csv --conf 'spark.emr-serverless.driverEnv.GREETING=say "hi"'`,
  };
  await start({ kind: 'jobRun', request: { jobDriver: { sparkSubmit } } }).ended;

  expect(read('s-1/stdout').split('\n').slice(-4)).toEqual([
    `file://${dir}/the%20bucket/hash/job.py`,
    '$HOME; x',
    'say "hi"',
    'a,b',
  ]);
});

it('reads a journal whose last line was cut short, and goes on writing it', () => {
  const file = join(setUp().dir, 'journal');
  openJournal(file).save([{ id: 's-1', state: 'PENDING' }]);
  fs.appendFileSync(file, '[{"id":"s-2","sta');
  openJournal(file).save([{ id: 's-1', state: 'RUNNING' }]);
  expect(openJournal(file).records).toEqual([{ id: 's-1', state: 'RUNNING' }]);
});
