/** One seed: a pipeline, a storm of faults, then calm until all has ended, and the checker's verdict. */
import type { StepwellEvent } from '../../core/events.ts';
import type { Settings } from '../../core/settings.ts';
import { MACHINE_ARNS } from '../../local/states/index.ts';
import { seeded } from '../support/random.ts';
import { createWorld, HOUR, MINUTE, type World } from '../support/world.ts';
import { pipelineOf, REGIONS, START_MS } from './blueprint.ts';
import { check, type Violation } from './checks/index.ts';
import { Driver } from './driver.ts';
import { type ApiCall, type History, historyOf } from './history.ts';
import { PROBE, randomBlueprint } from './random-pipeline.ts';
import { nameLogs, scriptSteps } from './steps.ts';
import { Storm } from './storm.ts';
import { randomWeather, type Weather } from './weather.ts';

/** Far more than a queue of the longest steps takes. */
const PATIENCE_MS = 12 * HOUR;
const TIDYING_MS = HOUR;

export interface Outcome {
  seed: number;
  violations: Violation[];
  /** Runs that started, each resumption counted as one. */
  runs: number;
  steps: number;
  virtualMs: number;
  faults: Record<string, number>;
  ends: Record<string, number>;
}

/** Looks on, for a trace or a list of calls. It must change nothing. */
export interface Onlooker {
  before?(world: World): void;
  onFault?: Storm['onFault'];
  after?(history: History, weather: Weather, world: World): void;
}

function recordCalls(world: World): ApiCall[] {
  const calls: ApiCall[] = [];
  world.intercept(({ service, operation, input, invocation }, proceed) => {
    if (service === 'emr' || service === 'serverless') {
      const api = operation[0].toUpperCase() + operation.slice(1);
      const named = input.StepIds ?? input.JobFlowIds ?? [input.jobRunId];
      const stops = /^(Cancel|Terminate)/.test(api) ? named : [];
      calls.push({ api, at: world.clock.now(), invocation: invocation.id, stops });
    }
    return proceed();
  });
  return calls;
}

/** All that was offered to the bus, since Stepwell keeps only so many events for a broken one. */
function recordEvents(world: World): StepwellEvent[] {
  const events: StepwellEvent[] = [];
  world.intercept(({ service, input }, proceed) => {
    if (service === 'bus') for (const { Detail } of input.Entries) events.push(JSON.parse(Detail));
    return proceed();
  });
  return events;
}

/** Asks once a minute, which costs far less than asking after every timer. */
async function waitFor(world: World, done: () => boolean, limitMs: number): Promise<boolean> {
  for (let waited = 0; waited < limitMs; waited += MINUTE) {
    await world.advance(MINUTE);
    if (done()) return true;
  }
  return false;
}

/** A tick may yet start something, so the quiet must last for a few. */
function quietFor(world: World, minutes: number): () => boolean {
  let [quiet, known] = [0, 0];
  return () => {
    const { running, executions } = world.states;
    quiet = running.size === 0 && executions.size === known ? quiet + 1 : 0;
    known = executions.size;
    return quiet >= minutes;
  };
}

export async function simulate(
  seed: number,
  onlooker: Onlooker = {},
  settings?: Partial<Settings>,
): Promise<Outcome> {
  const stormMs = seeded(seed, 'length').pick([4, 10, 20]) * MINUTE;
  const blueprint = randomBlueprint(seeded(seed, 'pipeline'), stormMs);
  const weather = randomWeather(seeded(seed, 'weather'), stormMs);
  const world = createWorld({
    ...weather.world,
    seed,
    settings,
    pipeline: pipelineOf(blueprint, 0),
  });
  onlooker.before?.(world);
  const calls = recordCalls(world);
  const events = recordEvents(world);
  nameLogs(world);
  const deeds = scriptSteps(world, blueprint, seeded(seed, 'steps'));
  const storm = new Storm(world, weather, seeded(seed, 'storm'));
  storm.onFault = onlooker.onFault;
  const driver = new Driver(world, blueprint, storm, seeded(seed, 'driver'));
  if (weather.watchers.schedule) await driver.breakSchedule();
  driver.plan(stormMs, !weather.fair);

  await world.advance(stormMs);
  storm.raging = false;
  // The longest stall, or the latest event, may still be on its way.
  const calmAt = world.clock.now() + (weather.fair ? 0 : 6 * MINUTE);
  await world.advance(calmAt - world.clock.now());
  const ended = await waitFor(world, quietFor(world, 3), PATIENCE_MS);
  storm.watchersBroken = false;
  const mendedAt = world.clock.now();
  if (ended && blueprint.jobs.some(({ name }) => name === PROBE)) {
    driver.start({ job: PROBE, timeMs: START_MS, region: REGIONS[0] });
  }
  await waitFor(world, () => world.leftovers().length === 0, ended ? TIDYING_MS : 5 * MINUTE);

  const { steps: tasks, clusters } = world.emr.ledger;
  const { terminatingMs } = world.emr.behaviour;
  const dying = clusters.filter(({ reason }) => reason);
  const leftovers = world.leftovers();
  if (dying.some(({ endedAt }) => !endedAt)) await world.advance(terminatingMs);
  const history = historyOf({
    ...{ blueprint, tasks, deeds, clusters, calls, calmAt, mendedAt, leftovers },
    requests: driver.requests,
    clusterEnds: new Map(dying.map(({ id, endedAt = 0 }) => [id, endedAt - terminatingMs])),
    stalled: storm.stalled,
    jobExecutions: [...world.states.executions.values()].filter(
      ({ identity }) => identity.machineArn === MACHINE_ARNS.jobMachineArn,
    ),
    events,
    fair: weather.fair,
  });
  onlooker.after?.(history, weather, world);

  for (const { launch, startedAt, reason } of clusters) {
    const failed =
      launch && !startedAt && !['USER_REQUEST', 'INSTANCE_FAILURE'].includes(reason?.code ?? '');
    if (failed) storm.count('launch fails');
  }
  const started = history.epochs.filter(({ startedAt }) => startedAt < Infinity);
  const ends: Record<string, number> = {};
  for (const { end } of started)
    ends[end?.state ?? 'never'] = (ends[end?.state ?? 'never'] ?? 0) + 1;
  return {
    seed,
    violations: check(history),
    runs: started.length,
    steps: tasks.length,
    virtualMs: world.clock.now() - START_MS,
    faults: storm.counts,
    ends,
  };
}
