/** Real Apache Airflow on loopback: API server, scheduler, DAG processor and triggerer. */
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { chunks } from '../../core/chunks.ts';
import { ROOT } from '../../scripts/build/dist.ts';
import { freePort } from '../../test/stack/emulator.ts';
import { eventually } from '../../test/stack/eventually.ts';
import { inScratch, offlineEnv, run } from '../processes.ts';
import type { Outcome } from '../race.ts';
import { clustersOf } from '../work.ts';
import { startPostgres } from './postgres.ts';
import { Services } from './services.ts';
import type { Setup } from './setups.ts';

const VENV = join(ROOT, '.cache/airflow');
const AIRFLOW = join(VENV, 'bin/airflow');
const LOGS = join(ROOT, '.cache/airflow-logs');
const STARTING = { timeoutMs: 300_000, everyMs: 1000 };
const LONGEST_RUN_MS = 15 * 60_000;

async function install(): Promise<void> {
  const requirements = join(import.meta.dirname, 'requirements.txt');
  const installed = join(VENV, 'installed');
  const read = (file: string) => fs.existsSync(file) && fs.readFileSync(file, 'utf8');
  if (read(installed) === read(requirements)) return;
  console.error('Installing Airflow under .cache/');
  await run('python3', ['-m', 'venv', VENV]);
  await run(join(VENV, 'bin/pip'), ['install', '--disable-pip-version-check', '-r', requirements]);
  fs.copyFileSync(requirements, installed);
}

function writeHome(home: string, { work, stepsPerTask = 1, operator, preload }: Setup): void {
  const batches = clustersOf(work).flatMap((id) =>
    chunks(
      work.filter(({ cluster }) => cluster === id),
      stepsPerTask,
    ),
  );
  const plan = batches.map((pieces, n) => ({
    pieces,
    operator: { wait_for_completion: true, ...operator?.(n) },
  }));
  for (const folder of ['dags', 'plugins']) fs.mkdirSync(join(home, folder), { recursive: true });
  fs.copyFileSync(join(import.meta.dirname, 'dag.py'), join(home, 'dags/dag.py'));
  fs.writeFileSync(join(home, 'dags/plan.json'), JSON.stringify(plan));
  if (!preload) return;
  fs.copyFileSync(join(import.meta.dirname, 'preload.py'), join(home, 'plugins/preload.py'));
}

function environmentOf(home: string, emrUrl: string, config: NonNullable<Setup['config']>) {
  const variables = Object.entries(config).map(([key, value]) => [
    `AIRFLOW__${key.replace('.', '__').toUpperCase()}`,
    `${value}`,
  ]);
  return {
    ...offlineEnv(emrUrl),
    ...Object.fromEntries(variables),
    PATH: [join(VENV, 'bin'), process.env.PATH].join(delimiter),
    AIRFLOW_HOME: home,
    AIRFLOW_CONN_AWS_DEFAULT: 'aws://',
    SCARF_ANALYTICS: 'false',
    DO_NOT_TRACK: '1',
  };
}

/** Times one DAG run, from when it is queued. Airflow's own start is not counted. */
export async function runAirflow(name: string, setup: Setup, emrUrl: string): Promise<Outcome> {
  await install();
  const logs = join(LOGS, name);
  fs.mkdirSync(logs, { recursive: true });
  return inScratch(async (dir) => {
    const services = new Services();
    try {
      // PostgreSQL may be another user.
      fs.chmodSync(dir, 0o711);
      const logOf = (service: string) => join(logs, `${service}.log`);
      const database = await startPostgres(join(dir, 'db'), services, logOf('postgres'));
      const home = join(dir, 'home');
      writeHome(home, setup);
      const port = await freePort();
      const api = `http://127.0.0.1:${port}`;
      const env = environmentOf(home, emrUrl, {
        'database.sql_alchemy_conn': database.url,
        'api.host': '127.0.0.1',
        'api.port': port,
        'api.base_url': api,
        'api_auth.jwt_secret': randomBytes(64).toString('hex'),
        'core.load_examples': 'False',
        'core.hostname_callable': 'socket.gethostname',
        ...setup.config,
      });
      await run(AIRFLOW, ['db', 'migrate'], { env });
      const start = (service: string, ...flags: string[]) =>
        services.start(AIRFLOW, [service, ...flags], logOf(service), { env, cwd: home });
      start('api-server');
      start('dag-processor');
      // Their log servers would listen on every address.
      start('scheduler', '--skip-serve-logs');
      start('triggerer', '--skip-serve-logs');

      const isReady = async () =>
        (await fetch(`${api}/api/v2/monitor/health`).catch(() => undefined))?.ok &&
        (await database.query('select count(distinct job_type) from job')) === '3' &&
        (await database.query('select dag_id from serialized_dag')) !== '';
      await eventually(`Airflow to start (see ${logs})`, isReady, STARTING);
      const runDag = async (dag: string) => {
        await run(AIRFLOW, ['dags', 'trigger', dag], { env });
        return follow(dag, database.query);
      };
      // A new API server takes seconds over its first task, which one in service would not.
      await runDag('warm_up');
      return await runDag('bench');
    } finally {
      await services.stop();
    }
  });
}

async function follow(dag: string, query: (sql: string) => Promise<string>): Promise<Outcome> {
  const select = (what: string, table: string) =>
    query(`select ${what} from ${table} where dag_id = '${dag}'`);
  const stopAt = Date.now() + LONGEST_RUN_MS;
  const hasEnded = async () => (await select('end_date', 'dag_run')) !== '';
  while (Date.now() < stopAt && !(await hasEnded())) await setTimeout(3000);
  const elapsed = 'extract(epoch from coalesce(end_date, now()) - queued_at)';
  const tasks = 'count(distinct task_id)';
  return {
    seconds: Number(await select(elapsed, 'dag_run')),
    failed: Number(
      await select(`${tasks} - ${tasks} filter (where state = 'success')`, 'task_instance'),
    ),
    stopped: !(await hasEnded()),
  };
}
