import { describe, expect, it } from 'vitest';
import { AlreadySucceeded, Refusal } from '../../client/index.ts';
import { MINUTE, SECOND } from '../support/world.ts';
import { clientOf, effectsOf, shell, statesOf } from './drive.ts';

const time = '2027-01-01';
const chain = { stages: { ingest: shell(), clean: shell('ingest'), publish: shell('clean') } };
const twoJobs = {
  stages: { ingest: shell(), publish: shell('ingest'), archive: shell('ingest') },
  jobs: {
    report: { targets: ['publish'], params: { region: 'eu' } },
    backup: { targets: ['archive'] },
  },
};

describe('starting and waiting', () => {
  it('follows a run to its end, and names the chain that took longest', async () => {
    const { world, client } = clientOf({
      stages: { quick: shell(), slow: shell(), join: shell('quick', 'slow') },
    });
    world.script('slow', { duration: 5 * MINUTE });
    const seen = new Set();

    const { run, how } = await client.start({ time });
    const ended = await client.wait(run, { onProgress: (now) => seen.add(statesOf(now).slow) });

    expect([run, how]).toEqual(['all@2027-01-01T00:00:00Z', 'started']);
    expect(ended).toMatchObject({ state: 'succeeded', counts: { succeeded: 3 } });
    expect(ended.criticalPath).toEqual(['slow', 'join']);
    expect(seen).toContain('running');
  });

  it('refuses bad input without starting an execution', async () => {
    const { world, client } = clientOf(twoJobs);

    await expect(client.start({ job: 'reprot' })).rejects.toThrow('Did you mean "report"?');
    await expect(client.start({ job: 'report', params: { x: '1' } })).rejects.toThrow(Refusal);
    await expect(client.startAll({ jobs: ['backup', 'report'], from: 'archive' })).rejects.toThrow(
      'has no stage "archive"',
    );
    await expect(client.status('report')).rejects.toThrow('has not run yet');
    expect(world.states.executions.size).toBe(0);
  });

  it('joins a live run, and refuses one that has succeeded', async () => {
    const { world, client } = clientOf(chain);
    const { run } = await client.start({ time });

    expect(await client.start({ time })).toEqual({ run, how: 'joined' });
    await client.wait(run);
    await expect(client.start({ time })).rejects.toThrow(AlreadySucceeded);
    await expect(client.cancel(run)).rejects.toThrow('nothing to cancel');
    expect(world.steps()).toHaveLength(3);
  });

  it('passes on a refusal that only the engine could make', async () => {
    const { world, client, connection } = clientOf(chain);
    connection.startExecution = async (name, input) => {
      await world.deploy({ stages: { other: shell() }, jobs: { renamed: { targets: ['other'] } } });
      await world.connection.startExecution(name, input);
    };

    await expect(client.start()).rejects.toThrow('There is no job "all"');
  });

  it('starts several jobs at one time, each with the parameters that it declares', async () => {
    const { world, client } = clientOf(twoJobs);

    const started = await client.startAll({ jobs: ['report', 'backup'], params: { region: 'us' } });
    const [report, backup] = [await client.wait(started[0].run), await client.wait('backup')];

    expect(report.time).toBe(backup.time);
    expect([report.params, backup.params]).toEqual([{ region: 'us' }, {}]);
    expect(world.steps('ingest')).toHaveLength(1);
  });

  it('waits out a dropped connection', async () => {
    const { world, client, connection } = clientOf(chain);
    const { run } = await client.start();
    const backAt = world.clock.now() + 30 * SECOND;
    const { get } = world.table;
    let refused = 0;

    const onProgress = () => {
      connection.table.get = (key) =>
        key.pk.startsWith('runs#') && world.clock.now() < backAt && ++refused
          ? Promise.reject(new Error('socket hang up'))
          : get(key);
    };

    expect((await client.wait(run, { onProgress })).state).toBe('succeeded');
    expect(refused).toBeGreaterThan(5);
  });

  it('finds a run by its id, its job or its date', async () => {
    const { client } = clientOf(chain);
    const { run: later } = await client.start({ time: '2027-01-02' });
    const { run: earlier } = await client.start({ time });

    expect((await client.status('all')).id).toBe(earlier);
    expect((await client.status('all@2027-01-02')).id).toBe(later);
    await expect(client.status('all@2020-01-01')).rejects.toThrow(`latest is ${earlier}`);
  });
});

describe('from a failure to a success', () => {
  it('shows the cause and every attempt, and retries only what is left', async () => {
    const { world, client } = clientOf({
      stages: { ...chain.stages, clean: { ...shell('ingest'), attempts: 2 } },
    });
    world.script('clean', [{ exitCode: 1 }, { exitCode: 3 }, {}]);
    const { run } = await client.start({ time });

    const failed = await client.wait(run);
    expect(failed).toMatchObject({
      state: 'failed',
      failedStage: 'clean',
      cause: { exitCode: 3 },
    });
    expect((await client.overview()).attention).toMatchObject([{ run, stage: 'clean' }]);
    const preview = await client.preview({ action: 'retry', run });
    expect(effectsOf(preview)).toEqual({ ingest: 'reuse', clean: 'run', publish: 'run' });

    expect(await client.retry('all')).toEqual({ run, how: 'resumed' });
    expect(statesOf(await client.wait(run))).toEqual({
      ingest: 'reused',
      clean: 'succeeded',
      publish: 'succeeded',
    });
    const { history } = await client.stage(run, 'clean');
    expect(history.map(({ index, number, state }) => [index, number, state])).toEqual([
      [1, 1, 'failed'],
      [2, 2, 'failed'],
      [3, 1, 'completed'],
    ]);
    expect(history.filter(({ current }) => current)).toEqual([history[2]]);
    expect((await client.overview()).attention).toEqual([]);
  });

  it('previews a rerun as it then happens', async () => {
    const { world, client } = clientOf(chain);
    const { run } = await client.start({ time });
    await client.wait(run);

    const preview = await client.preview({ action: 'retry', run, from: 'clean' });
    await client.retry(run, { from: 'clean' });
    await client.wait(run);

    expect(effectsOf(preview)).toEqual({ ingest: 'reuse', clean: 'rerun', publish: 'rerun' });
    expect(Object.keys(chain.stages).map((name) => world.steps(name).length)).toEqual([1, 2, 2]);
  });
});

describe('shared stages', () => {
  it('says who else needs a stage, and that a cancel will leave it to them', async () => {
    const { world, client, running } = clientOf(twoJobs);
    world.script('ingest', { duration: 10 * MINUTE });
    const [report, backup] = await client.startAll({ jobs: ['report', 'backup'], time });
    await running('ingest');

    expect((await client.status('report')).stages).toMatchObject([
      { name: 'ingest', shared: true, sharedWith: [backup.run] },
      { name: 'publish', shared: undefined, sharedWith: [] },
    ]);
    expect((await client.clusters())[0].neededBy).toEqual([report.run, backup.run]);
    expect((await client.preview({ action: 'cancel', run: 'report' })).stages).toEqual([
      { name: 'ingest', effect: 'keep', otherRuns: [backup.run] },
      { name: 'publish', effect: 'skip', otherRuns: [] },
    ]);

    await client.cancel('report');
    expect((await client.wait('report')).state).toBe('cancelled');
    expect((await client.wait('backup')).state).toBe('succeeded');
  });

  it("warns that another run's abort would fail a run at once", async () => {
    const { world, client } = clientOf(twoJobs);
    world.script('ingest', { fail: true });
    await client.wait((await client.start({ job: 'report', time })).run);

    const preview = await client.preview({ action: 'start', job: 'backup', time });

    expect(preview.summary).toContain('would fail at once, because ingest aborted');
  });
});

describe('secrets', () => {
  it('are in no view', async () => {
    const { world, client } = clientOf({
      params: { db_password: 'swordfish-default' },
      stages: {
        load: {
          env: { LOGIN: 'me/{{ params.db_password }}', API_TOKEN: 'swordfish-env' },
          spark: {
            app: 's3://code/load.py',
            args: ['--secret-key', 'swordfish-arg'],
            conf: { 'spark.hadoop.fs.s3a.secret.key': 'swordfish-conf' },
          },
        },
      },
    });
    world.script('load', { fail: 'RuntimeError: cannot open jdbc://me:swordfish-url@db/x' });
    const { run } = await client.start({ params: { db_password: 'swordfish-given' } });

    const views = [
      await client.wait(run),
      await client.stage(run, 'load'),
      await client.overview(),
    ];

    expect(views[1].command).toContain('s3://code/load.py --secret-key');
    expect(JSON.stringify(views)).not.toContain('swordfish');
  });
});
