/** The people and accidents of one seed, and the record of what they did. */
import type { Command } from '../../core/messages.ts';
import { publish } from '../../functions/publish.ts';
import type { Execution } from '../../local/states/execution.ts';
import { MACHINE_ARNS } from '../../local/states/index.ts';
import type { Random } from '../support/random.ts';
import { HOUR, MINUTE, SECOND, type World } from '../support/world.ts';
import {
  type Blueprint,
  firesOf,
  iso,
  type Job,
  labelOf,
  pipelineOf,
  REGIONS,
  type RunName,
  stagesOf,
} from './blueprint.ts';
import { PROBE } from './random-pipeline.ts';
import type { Storm } from './storm.ts';

/** `run` is a run's label. `settledAt` is when a command was answered with success. */
export type Request = { at: number } & (
  | { kind: 'start'; run: string; execution: string; force?: boolean; from?: string }
  | { kind: 'stop' | 'redrive'; run: string; execution: string }
  | { kind: 'cancel'; run: string; settledAt?: number }
  | { kind: 'backfill'; job: string; start: number; end: number }
  | { kind: 'cancelBackfill'; job: string }
  | { kind: 'stopStage'; execution: string }
  | { kind: 'cancelStep'; step: string }
  | { kind: 'deploy'; version: number }
);

const EVE_MS = Date.parse('2027-01-03T22:00:00Z');
/** Few, so that runs meet. Each is a time of every schedule. */
const HAND_TIMES = [EVE_MS, EVE_MS + 30 * MINUTE, EVE_MS + HOUR, EVE_MS + 2 * HOUR];

const PEOPLE = ['again', 'again', 'cancel', 'stop', 'redrive', 'backfill', 'deploy'] as const;
const ACCIDENTS = [
  'stopStage',
  'failExecution',
  'cancelStep',
  'killCluster',
  'spoilLaunch',
] as const;

export class Driver {
  readonly requests: Request[] = [];
  /** Runs by their ids, as Stepwell has announced them. */
  readonly runs = new Map<string, RunName>();
  /** The label of the run that each of the driver's executions asked for. */
  readonly asked = new Map<string, string>();
  readonly #world: World;
  readonly #blueprint: Blueprint;
  readonly #storm: Storm;
  readonly #random: Random;
  readonly #jobs: Job[];
  #heard = 0;
  #hasBrokenSchedule = false;

  constructor(world: World, blueprint: Blueprint, storm: Storm, random: Random) {
    this.#world = world;
    this.#blueprint = blueprint;
    this.#storm = storm;
    this.#random = random;
    this.#jobs = blueprint.jobs.filter(({ name }) => name !== PROBE);
  }

  /** Actions come in bursts, since races need neighbours. */
  plan(stormMs: number, withAccidents: boolean): void {
    const random = this.#random;
    const chosen = [...PEOPLE, ...(withAccidents ? ACCIDENTS : [])].filter(() =>
      random.chance(0.6),
    );
    for (let bursts = random.between(4, 10); bursts > 0; bursts--) {
      const at = random.between(0, stormMs - MINUTE);
      const spreadMs = random.pick([50, 3 * SECOND, MINUTE]);
      for (let left = random.between(1, 7); left > 0; left--) {
        const action = chosen.length > 0 && random.chance(0.5) ? random.pick(chosen) : 'start';
        this.#world.clock.after(at + random.between(0, spreadMs), () => void this[action]());
      }
    }
  }

  start(name = this.#anyRun(), options: { force?: boolean; from?: string } = {}, id?: string) {
    const { job, timeMs, region } = name;
    const input = id ? { run: id } : { job, time: iso(timeMs), params: { region } };
    const execution = this.#world.start({ ...input, ...options }).name;
    this.asked.set(execution, labelOf(name));
    this.#note({ kind: 'start', run: labelOf(name), execution, ...options });
  }

  /** `retry`, `--force` or `--from`. */
  again(): void {
    const [id, name] = this.#random.pick([...this.#known()]) ?? [];
    const job = this.#jobs.find((known) => known.name === name?.job);
    if (!job) return;
    const from = this.#random.pick(stagesOf(this.#blueprint, job)).name;
    this.start(name, this.#random.pick([{}, {}, { force: true }, { from }]), id);
  }

  async cancel(): Promise<void> {
    const [id, name] = this.#random.pick([...this.#known()].slice(-4)) ?? [];
    if (!id || !name) return;
    const request = this.#note({ kind: 'cancel', run: labelOf(name) });
    if (await this.#send({ op: 'cancel', run: id })) request.settledAt = this.#world.clock.now();
  }

  stop(): void {
    const execution = this.#random.pick(this.#running(MACHINE_ARNS.jobMachineArn));
    const run = execution && this.#runOf(execution);
    if (!run) return;
    this.#note({ kind: 'stop', run, execution: execution.identity.name });
    this.#storm.count('Job execution stopped');
    execution.end('ABORTED', {});
  }

  redrive(): void {
    const ended = [...this.#world.states.executions.values()].filter(
      ({ identity, status }) =>
        identity.machineArn === MACHINE_ARNS.jobMachineArn &&
        ['FAILED', 'ABORTED'].includes(status),
    );
    const execution = this.#random.pick(ended.slice(-4));
    const run = execution && this.#runOf(execution);
    if (!run) return;
    this.#note({ kind: 'redrive', run, execution: execution.identity.name });
    this.#storm.endsBeforeRedrive.set(execution.identity.arn, execution.status);
    execution.redrive();
  }

  async backfill(): Promise<void> {
    const random = this.#random;
    const job = random.pick(this.#jobs.filter(({ schedule }) => schedule));
    if (!job?.schedule) return;
    const start = random.pick(HAND_TIMES.slice(0, -1));
    const range = {
      job: job.name,
      start,
      end: start + random.between(1, 4) * job.schedule.everyMs,
    };
    this.#note({ kind: 'backfill', ...range });
    await this.#send({ op: 'backfill', ...range, concurrency: random.pick([undefined, 2]) });
    if (!random.chance(0.25)) return;
    await this.#world.clock.sleep(random.between(0, MINUTE));
    this.#note({ kind: 'cancelBackfill', job: job.name });
    await this.#send({ op: 'cancelBackfill', job: job.name });
  }

  async deploy(version = this.#random.between(0, this.#blueprint.versions - 1)): Promise<void> {
    this.#note({ kind: 'deploy', version });
    const { hash, namespace, ...plan } = await this.#world.deploy(
      pipelineOf(this.#blueprint, version),
    );
    if (!this.#hasBrokenSchedule) return;
    // No pipeline file gets this past `check`. A later release might read a stored plan so.
    const rules = { timezone: 'UTC', logicalTime: 'fire', missed: 'all' } as const;
    const schedule = { kind: 'cron', cron: 'not a schedule', ...rules } as const;
    const jobs = [{ ...plan.jobs[0], name: 'broken', schedule }, ...plan.jobs];
    await publish(this.#world.ports, { ...plan, jobs });
  }

  breakSchedule(): Promise<void> {
    this.#hasBrokenSchedule = true;
    this.#storm.count('schedule broken');
    return this.deploy(0);
  }

  stopStage(): void {
    const execution = this.#random.pick(this.#running(MACHINE_ARNS.stageMachineArn));
    if (!execution) return;
    this.#note({ kind: 'stopStage', execution: execution.identity.name });
    this.#storm.count('Stage execution stopped');
    execution.end('ABORTED', {});
  }

  failExecution(): void {
    const execution = this.#random.pick([...this.#world.states.running]);
    if (!execution) return;
    this.#storm.count('execution fails');
    execution.end('FAILED', { error: 'States.Runtime', cause: 'Step Functions failed.' });
  }

  cancelStep(): void {
    const step = this.#random.pick(this.#world.steps().filter(({ endedAt }) => !endedAt));
    if (!step) return;
    this.#note({ kind: 'cancelStep', step: step.id });
    this.#storm.count('step cancelled by someone else');
    this.#world.emr.cancel(step.id);
  }

  killCluster(): void {
    const { emr } = this.#world;
    const up = emr.ledger.clusters.filter(({ state }) => !state.startsWith('TERMINAT'));
    const cluster = this.#random.pick(up);
    // A cluster that is named by its id has no successor, and little happens after its death.
    if (!cluster || (cluster.name === cluster.id && this.#random.chance(0.7))) return;
    this.#storm.count('cluster dies');
    emr.endCluster(cluster.id, this.#random.pick(['death', 'death', 'user'] as const));
    if (cluster.name === 'named') emr.addCluster({ name: 'named' });
  }

  spoilLaunch(): void {
    const failures = ['capacity', 'capacity', 'bootstrap', 'validation'] as const;
    this.#world.emr.failNextLaunches(this.#random.pick(failures));
  }

  #anyRun(): RunName {
    const random = this.#random;
    const { name, schedule } = random.pick(this.#jobs);
    const fire = schedule && random.chance(0.3) ? random.pick(firesOf(schedule)) : undefined;
    const timeMs = fire?.timeMs ?? random.pick(HAND_TIMES);
    return { job: name, timeMs, region: REGIONS[random.chance(0.3) ? 1 : 0] };
  }

  #known(): Map<string, RunName> {
    const { events } = this.#world;
    for (const event of events.slice(this.#heard)) {
      if (event.type !== 'Run State Change') continue;
      const { run, job, time, params } = event;
      this.runs.set(run, { job, timeMs: Date.parse(time), region: params.region });
    }
    this.#heard = events.length;
    return this.runs;
  }

  #runOf({ identity, input }: Execution): string | undefined {
    const name = this.#known().get(JSON.parse(input).run);
    return this.asked.get(identity.name) ?? (name && labelOf(name));
  }

  #running(machineArn: string): Execution[] {
    return [...this.#world.states.running].filter((it) => it.identity.machineArn === machineArn);
  }

  #send(command: Command): Promise<boolean> {
    return this.#world.connection.send(command).then(
      ({ ok }) => ok,
      () => false,
    );
  }

  #note<const T>(request: T) {
    const noted = { at: this.#world.clock.now(), ...request } as Request & T;
    this.requests.push(noted);
    return noted;
  }
}
