/** The local EMR on a loopback port, for any AWS client. Its steps run as processes. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { randomId, systemClock } from '../../functions/adapters/system.ts';
import { prepareNode } from '../node/index.ts';
import type { AwsEvent } from '../service.ts';
import { stepProcesses } from '../steps/processes.ts';
import { LocalEmr } from './index.ts';
import { serveEmr } from './server.ts';

const options = new Command('npm run emr --')
  .description("Serves EMR and EMR Serverless with AWS's default quotas, and prints its URL.")
  .option('--port <number>', 'the loopback port; 0 picks a free one', Number, 0)
  .option('--cluster <id...>', 'the clusters that exist', ['j-LOCAL'])
  .option('--application <id...>', 'the Serverless applications that exist', [])
  .option('--concurrency <number>', "each cluster's step concurrency", Number, 256)
  .option('--launch-seconds <number>', 'how long a launch takes', Number, 2)
  .option('--throttle <share>', 'throttle this share of all calls, from 0 to 1', Number, 0)
  .option('--events <url>', 'POST each event here as JSON')
  .parse()
  .opts();

const dir = mkdtempSync(join(tmpdir(), 'stepwell-emr-'));
const bucket = { bucket: 'stepwell-local', bucketDir: join(dir, 'bucket') };
const node = prepareNode({ dir: join(dir, 'node'), ...bucket });

function forward(event: AwsEvent): void {
  const request = { method: 'POST', body: JSON.stringify(event) };
  fetch(options.events, request).catch((error) => console.error(`An event was lost: ${error}`));
}

const steps = stepProcesses({
  ...bucket,
  dir,
  envOf: async () => node.env(process.env),
  broke: (error) => quit(1, error),
});
const emr = new LocalEmr({
  clock: systemClock,
  newId: randomId,
  emit: options.events && forward,
  runner: steps.runner,
  behaviour: {
    startingMs: options.launchSeconds * 1000,
    bootstrappingMs: 0,
    terminatingMs: 1000,
    jobRunStartMs: 0,
  },
});
for (const id of options.cluster) emr.addCluster({ id, concurrency: options.concurrency });
for (const id of options.application) emr.addApplication(id);
emr.gate.throttleWhen = () => Math.random() < options.throttle;

function quit(code: number, error?: Error): never {
  if (error) console.error(error.message);
  steps.stopAll();
  rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  process.exit(code);
}

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => quit(0));
console.log((await serveEmr(emr, { port: options.port })).url);
