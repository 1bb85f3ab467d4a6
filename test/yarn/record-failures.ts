/** `npm run record:failures [NAME…]`: makes real Spark fail under the guard, and keeps the evidence. */
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { shell, spark } from '../guard/node.ts';
import { here, startCluster } from './cluster.ts';

const cluster = await startCluster();
const { node, dir, sparkHome } = cluster;

const jar = join(dir, 'job.jar');
execFileSync('javac', [
  '-cp',
  `${sparkHome}/jars/*`,
  '-d',
  join(dir, 'out'),
  here('jobs/Job.java'),
]);
execFileSync('jar', ['cf', jar, '-C', join(dir, 'out'), '.']);
fs.writeFileSync(join(dir, 'typo.py'), 'def total(rows)\n    return sum(rows)\n');

const alone = (conf = {}) => ({
  deployMode: 'client',
  conf: { 'spark.master': 'local[1,2]', ...conf },
});
const python = (name, more = {}) => spark({ app: here('jobs/job.py'), args: [name], ...more });
const java = (name, more = {}) => spark({ app: jar, class: 'Job', args: [name], ...more });

const FAILURES = {
  'task-not-serializable': java('unserializable'),
  'pickling-error': python('unpicklable', alone()),
  'unresolved-column': python('missing_column', alone()),
  'missing-table': python('missing_table', alone()),
  'sql-syntax': shell(`spark-sql --master local -e 'select * form orders'`),
  'python-syntax': spark({ app: join(dir, 'typo.py'), ...alone() }),
  'missing-module': python('missing_module'),
  'missing-class': java('none', { class: 'com.example.Missing', ...alone() }),
  'above-maximum': python('idle', { conf: { 'spark.executor.memory': '64g' } }),
  'existing-output': python('existing_output', alone()),
  'missing-input': python('missing_input', alone()),
  'driver-heap': java('heap', alone()),
  'killed-container': python('killed_container'),
  'lost-shuffle': python('lost_shuffle', alone({ 'spark.stage.maxConsecutiveAttempts': '1' })),
  'failing-udf': python('failing_udf', alone()),
  'listener-noise': java('listener', alone()),
  'survived-task': python('survives_then_exits', alone()),
};

/** Leaves out most routine lines and deep frames, and whatever belongs to this machine. */
function trimmed(evidence) {
  const lines = evidence.split('\n');
  const isRoutine = (line = '') => / INFO /.test(line);
  const isFrame = (line = '') => /^ \tat /.test(line);
  const amid = (index, test) => [-2, -1, 0, 1].every((step) => test(lines[index + step]));
  return lines
    .filter((_, index) => !amid(index, isRoutine) && !amid(index, isFrame))
    .join('\n')
    .replaceAll(sparkHome, '/usr/lib/spark')
    .replaceAll(dirname(dirname(here('.'))), '/home/hadoop')
    .replace(/\/[^\s:']*stepwell( |%20)\$node-\w+\/node\/[\w-]+/g, '/tmp/stepwell')
    .replaceAll(dir, '/mnt')
    .replace(/\/[^\s"]*\/lib\/python3/g, '/usr/lib/python3')
    .replace(new RegExp(`\\b${hostname()}\\b`, 'g'), 'localhost')
    .replace(new RegExp(`\\b${userInfo().username}\\b`, 'g'), 'hadoop');
}

try {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(FAILURES);
  for (const name of names) {
    const { evidence, stderr, cause } = await node.run(FAILURES[name]);
    if (!evidence) throw new Error(`${name} left no evidence:\n${stderr}`);
    fs.writeFileSync(here(`../fixtures/spark-failures/${name}.txt`), trimmed(evidence));
    console.log(`${name}: ${cause.kind}: ${cause.summary}`);
  }
} finally {
  await cluster.stop();
}
