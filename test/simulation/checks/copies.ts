import { parentsInAnyVersion } from '../blueprint.ts';
import { groupBy, type History, type Step } from '../history.ts';
import * as say from './wording.ts';

export function* oneStepAnAttempt({ steps }: History) {
  for (const [marker, twins] of groupBy(steps, ({ marker }) => marker)) {
    if (twins.length > 1) yield `${marker} was added as ${twins.map(say.step).join(' and ')}`;
  }
}

export function* attemptsNeverOverlap({ steps }: History) {
  for (const ofWork of groupBy(steps, ({ work }) => work).values()) {
    for (const [position, step] of ofWork.entries()) {
      const startedAt = step.isCleanup ? Infinity : (step.task.startedAt ?? Infinity);
      for (const earlier of ofWork.slice(0, position)) {
        if (step.createdAt < earlier.endedAt) {
          yield `${say.step(step)} was added at ${say.clock(step.createdAt)}, while ${earlier.id} was live`;
        } else if (startedAt < earlier.quietAt) {
          yield `${say.step(step)} started on ${step.task.host} while the application of ${earlier.id} ran on ${earlier.task.host}`;
        }
      }
    }
  }
}

function outputWasLost(history: History, success: Step, by: number): boolean {
  if (!success.stage.keepsOutput) return false;
  const complains = ({ stage, deed, endedAt }: Step) =>
    deed?.fate === 'inputMissing' &&
    parentsInAnyVersion(stage).includes(success.stage.name) &&
    success.endedAt <= endedAt &&
    endedAt <= by;
  return (
    (history.clusterEnds.get(success.task.host) ?? Infinity) <= by || history.steps.some(complains)
  );
}

/** Runs share a stage run, and a later run reuses its success. */
export function* successIsNotRepeated(history: History) {
  const reruns = history.requested('start').filter(({ force, from }) => force || from);
  for (const success of history.steps.filter((step) => step.completed && !step.isCleanup)) {
    const steps = history.stepsOf(success.work);
    const again = steps[steps.indexOf(success) + 1];
    if (!again || outputWasLost(history, success, again.createdAt)) continue;
    const asked = history.epochs.some(
      ({ works, label, startedAt, endedAt }) =>
        works.has(success.work) &&
        startedAt <= again.createdAt &&
        endedAt >= success.endedAt &&
        reruns.some(({ run, at }) => run === label && at <= startedAt),
    );
    if (!asked) yield `${say.step(again)} repeats ${success.id}, which had completed`;
  }
}

export function* oneClusterALaunch({ clusters, clusterEnds, steps, epochs }: History) {
  const launched = clusters.filter(({ launch }) => launch);
  const placeOf = ({ name }: { name: string }) => name.replace(/-\w+\]$/, '');
  for (const alike of groupBy(launched, placeOf).values()) {
    for (const [position, second] of alike.slice(1).entries()) {
      const first = alike[position];
      const overlooked =
        (clusterEnds.get(first.id) ?? Infinity) > second.createdAt &&
        !steps.some(({ task }) => task.host === first.id) &&
        !epochs.some(
          ({ stoppingAt, endedAt }) =>
            stoppingAt <= second.createdAt && endedAt >= first.createdAt - 360_000,
        );
      if (overlooked || first.name === second.name) {
        yield `${second.id} was launched beside ${first.id}, for the same purpose`;
      }
    }
  }
}
