/**
 * Kills the embedded runtime at random moments under the real command, and checks that every stage
 * did its work once and that no process is left. Usage: npm run test:crash -- [rounds] [seed]
 */
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { distFile } from '../../local/dist.ts';
import { folderOf, readPresence } from '../../local/folder.ts';
import { seeded } from '../support/random.ts';

const [rounds = 20, firstSeed = 1] = process.argv.slice(2).map(Number);
const CLI = process.env.STEPWELL_CLI ?? distFile('cli.js');
const KILLS_A_ROUND = 8;
const PATIENCE_MS = 45_000;

const work = (name: string, then = '') => `echo ${name} >>"$OUT/ran"; sleep 0.2; ${then}`;
const PIPELINE = {
  clusters: {
    main: { id: 'j-2AXXXXXXGAPLF' },
    own: {
      launch: {
        ReleaseLabel: 'emr-7.10.0',
        Instances: { MasterInstanceType: 'm5.xlarge', InstanceCount: 1 },
      },
      scope: 'run',
    },
  },
  defaults: { cluster: 'main', attempts: 3, backoff: '1s' },
  stages: {
    a: { shell: work('a') },
    b: { needs: ['a'], shell: work('b') },
    c: { needs: ['a'], cluster: 'own', shell: work('c') },
    d: { needs: ['a'], shell: work('d', '! mkdir "$OUT/failed" || exit 1') },
    e: { needs: ['b', 'c', 'd'], shell: work('e') },
  },
};

async function round(seed: number): Promise<number> {
  const random = seeded(seed);
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'stepwell-crash-')));
  const file = join(dir, 'stepwell.json');
  fs.writeFileSync(file, JSON.stringify(PIPELINE));
  const run = () => {
    const args = [CLI, 'run', '-f', file, '--local', '--json', '--time', '2027-01-01'];
    const child = spawn(process.execPath, args, { env: { ...process.env, OUT: dir } });
    const ended = Promise.all([once(child, 'exit'), text(child.stdout), text(child.stderr)]);
    return { child, ended };
  };

  let command = run();
  let kills = 0;
  const runtime = () => {
    const pid = readPresence(folderOf(file, false))?.pid;
    return processesOf('runtime.js').some((line) => Number.parseInt(line, 10) === pid) && pid;
  };
  while (kills < KILLS_A_ROUND && command.child.exitCode === null) {
    await sleep(runtime() ? random.between(0, 1_200) : 20);
    const pid = runtime();
    if (!pid || random.chance(0.3)) continue;
    const withCommand = random.chance(0.5) && command.child.kill('SIGKILL');
    process.kill(pid, 'SIGKILL');
    kills += 1;
    if (!withCommand) continue;
    await sleep(random.between(0, 500));
    command = run();
  }

  const late = sleep(PATIENCE_MS, undefined, { ref: false });
  const [[code], stdout, stderr] =
    (await Promise.race([command.ended, late])) ?? assert.fail(`${dir}: the run is stuck`);
  // A command that starts after the run has ended is told so.
  if (!/already succeeded/.test(stderr)) {
    assert.equal(code, 0, `${dir}: ${stderr}`);
    assert.equal(JSON.parse(stdout).state, 'succeeded', dir);
  }
  const ran = fs.readFileSync(join(dir, 'ran'), 'utf8').trim().split('\n');
  assert.deepEqual(ran.sort(), ['a', 'b', 'c', 'd', 'd', 'e'], dir);
  const left = () => [
    ...processesOf(dir),
    ...(readPresence(folderOf(file, false)) ? ['runtime'] : []),
  ];
  for (let waited = 0; left().length > 0 && waited < PATIENCE_MS; waited += 100) await sleep(100);
  assert.deepEqual(left(), [], dir);
  fs.rmSync(dir, { recursive: true });
  return kills;
}

function processesOf(word: string): string[] {
  const listing = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,command='], { encoding: 'utf8' });
  return listing.split('\n').filter((line) => line.includes(word));
}

let kills = 0;
for (let seed = firstSeed; seed < firstSeed + rounds; seed++) {
  const startedAt = Date.now();
  const made = await round(seed);
  kills += made;
  console.log(`seed ${seed}: ${made} kills, ${Date.now() - startedAt} ms`);
}
console.log(`${rounds} runs survived ${kills} kills: nothing ran twice, and nothing was left.`);
