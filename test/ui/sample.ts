/** Three weeks of a shop's pipelines on the real engine. The steps and their logs are made up. */
import { stageOfStep } from '../support/scripts.ts';
import { createWorld, DAY, HOUR, MINUTE } from '../support/world.ts';

const NIGHTS = 24;
const FIRST_NIGHT = Date.parse('2026-12-12T01:00:00Z');

const taskFailure = (why) =>
  `Exception in thread "main" org.apache.spark.SparkException: Job aborted due to stage failure: Task 311 in stage 7.0 failed 4 times, most recent failure: Lost task 311.3 in stage 7.0 (TID 2207) (executor 14): ${why}
\tat org.apache.spark.scheduler.DAGScheduler.abortStage(DAGScheduler.scala:2791)
\tat org.apache.spark.util.EventLoop$$anon$1.run(EventLoop.scala:49)`;
const OUT_OF_MEMORY = taskFailure('java.lang.OutOfMemoryError: Java heap space');
const LOST_NODE = taskFailure('Container released on a *lost* node');
const BAD_COLUMN =
  'Exception in thread "main" org.apache.spark.sql.AnalysisException: [UNRESOLVED_COLUMN.WITH_SUGGESTION] A column with name `net_total` cannot be resolved.';

/** Each stage's usual minutes, and its parents. */
const STAGES = {
  ingest_orders: [9],
  ingest_clicks: [14],
  ingest_rates: [2],
  clean_orders: [7, 'ingest_orders', 'ingest_rates'],
  sessionize: [16, 'ingest_clicks'],
  attribution: [11, 'clean_orders', 'sessionize'],
  daily_revenue: [6, 'clean_orders'],
  campaign_roi: [5, 'attribution'],
  revenue_cube: [8, 'attribution', 'daily_revenue'],
  publish_marts: [3, 'revenue_cube', 'campaign_roi'],
  user_features: [18, 'sessionize', 'clean_orders'],
  train_ranker: [95, 'user_features'],
  score_users: [12, 'train_ranker'],
  partner_feed: [4, 'attribution'],
  compact_tables: [22],
  expire_snapshots: [4, 'compact_tables'],
  erase_accounts: [6],
};

const stage = (name, needs) => ({
  needs,
  per: 'day',
  attempts: 3,
  backoff: '2m',
  spark: {
    app: `s3://shop-data/jobs/${name}.jar`,
    args: ['--date', '{{ ds }}', '--region', '{{ params.region }}'],
    conf: { 'spark.executor.memory': '8g' },
  },
});
const nightly = { cron: '0 2 * * *', logicalTime: 'previous' };

const pipeline = {
  timezone: 'Europe/Berlin',
  clusters: { analytics: { id: 'j-2AXQ41T7GAPLF' } },
  params: { region: 'eu' },
  stages: Object.fromEntries(
    Object.entries(STAGES).map(([name, [, ...needs]]) => [name, stage(name, needs)]),
  ),
  jobs: {
    revenue: { targets: ['publish_marts'], schedule: nightly },
    ranking: { targets: ['score_users'], schedule: nightly },
    'send-partner-feed': { targets: ['partner_feed'], schedule: nightly },
    housekeeping: {
      targets: ['expire_snapshots'],
      schedule: { cron: '30 2 * * 0', logicalTime: 'fire' },
    },
    erasure: { targets: ['erase_accounts'], params: { region: null } },
  },
};

export async function sampleWorld() {
  const now = new Date(FIRST_NIGHT - HOUR).toISOString();
  const world = createWorld({
    pipeline,
    now,
    concurrency: 2,
    settings: { storage: 's3://shop-data/stepwell' },
  });
  const faults = new Map();
  world.scripts.fallback = (task) => {
    const name = stageOfStep(task);
    const duration = (0.8 + 0.4 * world.random.next()) * (STAGES[name]?.[0] ?? 1) * MINUTE;
    return { duration: Math.round(duration), fail: faults.get(name)?.shift() };
  };
  const troubles = {
    4: ['sessionize', [LOST_NODE]],
    9: ['daily_revenue', [BAD_COLUMN]],
    15: ['ingest_clicks', [LOST_NODE, LOST_NODE]],
    19: ['attribution', [OUT_OF_MEMORY]],
    [NIGHTS - 1]: ['attribution', [LOST_NODE, OUT_OF_MEMORY, OUT_OF_MEMORY]],
  };
  for (let night = 0; night < NIGHTS; night++) {
    if (troubles[night]) faults.set(...troubles[night]);
    world.ticking = false;
    await world.advance(FIRST_NIGHT + night * DAY - MINUTE - world.clock.now());
    world.ticking = true;
    await world.advance(night === NIGHTS - 1 ? 85 * MINUTE : 3.5 * HOUR);
  }

  const connection = Object.create(world.connection, {
    target: { value: { kind: 'stack', name: 'ShopPipelines', region: 'eu-central-1' } },
  });
  connection.readLog = async ({ stepId, stream, offset, limit }) => {
    const { task, act } = world.scripts.performed.find(({ task }) => task.id === stepId) ?? {};
    const log = Buffer.from(
      task && stream === 'stderr' ? sparkLog(task, act, world.clock.now()) : '',
    );
    const from = offset < 0 ? Math.max(log.length + offset, 0) : offset;
    return { base64: log.toString('base64', from, from + limit), offset: from, size: log.length };
  };
  return { world, connection };
}

function sparkLog({ startedAt, endedAt }, { fail }, now) {
  const stamp = (at) =>
    new Date(at).toISOString().slice(2, 19).replaceAll('-', '/').replace('T', ' ');
  const lines = [];
  for (let at = startedAt, task = 0; at < (endedAt ?? now); at += 3000, task++) {
    const what = `task ${task}.0 in stage 7.0 (TID ${task + 1840}) in ${2100 + ((task * 397) % 1800)} ms`;
    lines.push(
      `${stamp(at)} INFO TaskSetManager: Finished ${what} (executor ${1 + ((task * 7) % 16)})`,
    );
  }
  if (endedAt && fail) {
    lines.push(
      `${stamp(endedAt)} ERROR TaskSetManager: Task 311 in stage 7.0 failed 4 times; aborting job`,
    );
    lines.push(fail);
  }
  return `${lines.join('\n')}\n`;
}
