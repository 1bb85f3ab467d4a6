import { gzipSync } from 'node:zlib';
import { digestOf } from '../core/digest.ts';
import { findJob } from '../core/graph.ts';
import type { Plan } from '../core/plan.ts';
import type { Deployment } from '../core/records.ts';
import { align, emptyLane, pardon } from '../core/rules/lane.ts';
import { CURRENT, encode, KEYS } from './adapters/layout.ts';
import { Store } from './adapters/store.ts';
import { Ledger } from './ledger.ts';
import type { Ports } from './ports.ts';
import { forAll } from './session.ts';

const CHUNK_CHARACTERS = 350_000;

/**
 * Stores a plan and makes it the one that new runs pin. Safe to repeat.
 * With `schedules: false` no fire time starts a run, and none is made up for afterwards.
 */
export async function publish(
  ports: Pick<Ports, 'table' | 'clock' | 'newId' | 'settings'>,
  plan: Plan,
  { schedules = true } = {},
): Promise<Deployment> {
  const { table, settings } = ports;
  const hash = digestOf([settings.namespace, plan]);
  const deployment: Deployment = { ...plan, hash, namespace: settings.namespace };
  const ledger = new Ledger(ports);
  const previous = await ledger.read('current', CURRENT);

  // The first chunk goes last, so finding it means that the whole plan is there.
  if (!(await table.get(KEYS.plan(hash)))) {
    const text = gzipSync(JSON.stringify(deployment)).toString('base64');
    for (let chunk = Math.ceil(text.length / CHUNK_CHARACTERS) - 1; chunk >= 0; chunk--) {
      const part = text.slice(chunk * CHUNK_CHARACTERS, (chunk + 1) * CHUNK_CHARACTERS);
      await table.put(encode(KEYS.plan(hash, chunk), part, hash));
    }
  }
  if (previous?.hash !== hash || previous.schedules !== schedules || previous.retired) {
    await ledger.upsert('current', CURRENT, () => ({ hash, schedules }));
  }

  const old =
    previous && previous.hash !== hash ? await new Store(table).deployment(previous.hash) : plan;
  const jobs = [
    ...new Set([...plan.jobs, ...old.jobs].filter((job) => job.schedule).map((job) => job.name)),
  ];
  const lanes = await ledger.readMany('lane', jobs);
  const dry = { now: ports.clock.now(), id: '', owe() {} };
  await forAll(jobs, async (name, position) => {
    const job = findJob(plan, name);
    const lane = lanes[position];
    if (lane && !lane.setAside && align(lane, job, schedules, dry) === lane) return;
    await ledger.upsert('lane', name, (known = emptyLane(name), edit) =>
      align(pardon(known), job, schedules, edit),
    );
  });
  return deployment;
}
