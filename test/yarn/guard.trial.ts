/** Real spark-submit under the guard, on a real YARN. */
import { afterAll, expect, test, vi } from 'vitest';
import { shell, spark } from '../guard/node.ts';
import { site } from '../guard/yarn.ts';
import { here, startCluster } from './cluster.ts';

const app = here('jobs/job.py');
const AWKWARD = [
  'a  b',
  `it's "x"`,
  '$(echo no) `echo no` $HOME',
  'a\\\\b\\$\\',
  '{"a":{"b":1}} {{X}} <CPS> <LOG_DIR>',
  'a\nb',
];
const MODES = ['cluster', 'client'];

const cluster = await startCluster();
const { node } = cluster;
afterAll(() => cluster.stop());

async function run(plan) {
  const step = node.start(plan);
  return { ...(await step.done), apps: await cluster.applications(step.context.marker) };
}

async function startIdle(deployMode) {
  const step = node.start(spark({ app, args: ['idle', '600'], deployMode }));
  const states = async () =>
    (await cluster.applications(step.context.marker)).map(({ state }) => state);
  const isLive = async () => (await states()).some((state) => /ACCEPTED|RUNNING/.test(state));
  await vi.waitUntil(isLive, { timeout: 200_000, interval: 500 });
  return { ...step, states };
}

test.for(MODES)(
  '%s mode: a success is green, with its text and tags intact',
  async (deployMode) => {
    const env = { TEXT: AWKWARD.join('|') };
    const args = ['echo', `${cluster.dir}/${deployMode}.json`, ...AWKWARD];
    const { code, stderr, warning, apps } = await run(spark({ app, args, deployMode }, { env }));
    expect(code, stderr).toBe(0);
    expect(warning).toBeUndefined();
    expect(cluster.read(`${deployMode}.json`)).toEqual({
      total: 5050,
      arguments: AWKWARD,
      env: env.TEXT,
    });
    expect(apps).toMatchObject([{ state: 'FINISHED', finalStatus: 'SUCCEEDED' }]);
    expect(apps[0].applicationTags.split(',')).toEqual(
      expect.arrayContaining(['team-data', 'load']),
    );
  },
);

test("cluster mode: a failing driver is explained from its container's output", async () => {
  const { code, cause, confirmed } = await run(spark({ app, args: ['missing_module'] }));
  expect([code, cause.kind, confirmed]).toEqual([1, 'code', true]);
  expect(cause.summary).toContain("No module named 'order_rules'");
});

test('client mode: a failing driver that its script hides is red', async () => {
  const { code, cause, apps } = await run(
    shell('spark-submit "$APP" idle 0 3 || true', { env: { APP: app } }),
  );
  expect(code).toBe(3);
  expect(cause.summary).toContain('spark-submit job.py exited with 3');
  expect(apps.map(({ state }) => state).join()).toMatch(/^(FINISHED|KILLED)$/);
});

test.for(MODES)("%s mode: a request above the cluster's maximum is named", async (deployMode) => {
  const conf = { 'spark.executor.memory': '64g' };
  const { cause, apps } = await run(spark({ app, args: ['idle', '0'], conf, deployMode }));
  expect([cause.kind, apps]).toEqual(['too-large', []]);
});

test('an application left in the background is waited for, and its failure counts', async () => {
  const detached =
    '--deploy-mode cluster --conf spark.yarn.submit.waitAppCompletion=false --conf spark.yarn.maxAppAttempts=1';
  const { code, cause } = await run(
    shell(`spark-submit ${detached} "$APP" missing_module &`, { env: { APP: app } }),
  );
  expect([code, cause.kind]).toEqual([1, 'code']);
  expect(cause.summary).toMatch(/^application_\d+_\d+ ended as/);
});

test.for(MODES)('%s mode: a cancel leaves no application running', async (deployMode) => {
  const step = await startIdle(deployMode);
  step.child.kill('SIGTERM');
  expect(await step.done).toMatchObject({ code: 143, confirmed: true });
  expect((await step.states()).join()).toMatch(/^(KILLED|FINISHED|FAILED)$/);
});

test("a killed guard's application is stopped by the clean-up step, even without the web API", async () => {
  const step = await startIdle('cluster');
  const worker = Number(node.read(node.attemptPath(step.context, 'worker')));
  process.kill(worker, 'SIGSTOP');
  step.child.kill('SIGKILL');
  process.kill(worker, 'SIGKILL');
  expect((await step.states()).join()).toMatch(/^(ACCEPTED|RUNNING)$/);

  // The same host answers, but not with the API, as when it asks for a login.
  const conf = node.env.HADOOP_CONF_DIR;
  node.write(
    'closed/yarn-site.xml',
    site({ 'yarn.resourcemanager.webapp.address': `${cluster.address}/none` }),
  );
  node.env.HADOOP_CONF_DIR = node.path('closed');
  const { code } = await node.cleanUp();
  node.env.HADOOP_CONF_DIR = conf;
  expect([code, await step.states()]).toEqual([0, ['KILLED']]);
});
