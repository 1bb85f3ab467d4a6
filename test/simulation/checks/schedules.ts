import { MINUTE } from '../../support/world.ts';
import { firesOf, labelOf, REGIONS } from '../blueprint.ts';
import { type Epoch, groupBy, type History } from '../history.ts';
import * as say from './wording.ts';

const firesIn = ({ blueprint }: History) =>
  blueprint.jobs.flatMap(({ name: job, schedule }) =>
    (schedule ? firesOf(schedule) : []).map(({ fireMs, timeMs }) => ({
      job,
      fireMs,
      schedule: schedule as NonNullable<typeof schedule>,
      label: labelOf({ job, timeMs, region: REGIONS[0] }),
    })),
  );

const requestsFor = ({ requests }: History, { label, job, timeMs, region }: Epoch) =>
  requests.filter((request) =>
    request.kind === 'backfill'
      ? request.job === job &&
        region === REGIONS[0] &&
        request.start <= timeMs &&
        timeMs <= request.end
      : (request.kind === 'start' || request.kind === 'redrive') && request.run === label,
  );

export function* everyFireTimeIsAnswered(history: History) {
  for (const { label, fireMs, schedule } of firesIn(history)) {
    const [epoch] = history.epochs.filter((it) => it.label === label);
    if (!epoch) yield `${label} never fired`;
    if (!epoch || requestsFor(history, epoch).length > 0) continue;
    const mayDrop =
      schedule.overlap === 'skip' ||
      (schedule.missed !== 'all' && epoch.endedAt > fireMs + 5 * MINUTE);
    if (epoch.end?.state === 'skipped' && !mayDrop)
      yield `${label} was dropped: ${epoch.end.reason}`;
    if (epoch.startedAt < fireMs) yield `${label} fired early, at ${say.clock(epoch.startedAt)}`;
  }
}

/** A run starts once for its fire time, and once more each time that a person asks. */
export function* everyStartWasAskedFor(history: History) {
  const fires = new Set(firesIn(history).map(({ label }) => label));
  const started = history.epochs.filter(({ startedAt }) => startedAt < Infinity);
  for (const [label, epochs] of groupBy(started, ({ label }) => label)) {
    const asked = requestsFor(history, epochs[0]).length + Number(fires.has(label));
    if (epochs.length > asked)
      yield `${label} started ${epochs.length} times, for ${asked} requests`;
    for (const [position, next] of epochs.slice(1).entries()) {
      if (next.startedAt < epochs[position].endedAt)
        yield `${say.run(next)} began before its last start had ended`;
    }
  }
}

export function* scheduledRunsTakeTurns(history: History) {
  const inTurn = firesIn(history).filter(({ schedule }) => schedule.overlap !== 'allow');
  for (const fires of groupBy(inTurn, ({ job }) => job).values()) {
    const epochs = fires
      .flatMap(({ label }) => history.epochs.filter((epoch) => epoch.label === label))
      .filter((epoch) => epoch.startedAt < Infinity && requestsFor(history, epoch).length === 0);
    for (const [position, next] of epochs.slice(1).entries()) {
      if (next.startedAt < epochs[position].endedAt)
        yield `${say.run(next)} began before ${say.run(epochs[position])} had ended`;
    }
  }
}

export function* schedulesAreOnTime(history: History) {
  if (!history.fair) return;
  for (const { label, fireMs } of firesIn(history).filter(
    ({ schedule }) => schedule.overlap === 'allow',
  )) {
    const epoch = history.epochs.find((it) => it.label === label);
    if (epoch && epoch.startedAt > fireMs + MINUTE / 2)
      yield `${label} started late, at ${say.clock(epoch.startedAt)}`;
  }
}
