import type { RunSummary } from '../../../core/messages.ts';
import { parentsInEveryVersion, stageNamed, stagesOf, workOf } from '../blueprint.ts';
import type { Epoch, History } from '../history.ts';
import * as say from './wording.ts';

const completedBy = (history: History, work: string, at: number) =>
  history.stepsOf(work).filter((step) => step.completed && step.endedAt <= at);

const workIn = ({ blueprint }: History, epoch: Epoch, stage: string) =>
  workOf(stageNamed(blueprint, stage), epoch);

export function* greenStageCompleted(history: History) {
  for (const { state, work, at, generation } of history.stageEvents) {
    if (state !== 'succeeded') continue;
    if (!completedBy(history, work, at).some((step) => step.generation === generation)) {
      yield `${work} succeeded at ${say.clock(at)}, and no step of it had completed`;
    }
  }
}

/** A success does not stand once a later step, which may have overwritten its output, has run. */
export function* greenRunDidItsTargets(history: History) {
  for (const epoch of history.epochs.filter(({ end }) => end?.state === 'succeeded')) {
    for (const target of epoch.definition.targets) {
      const work = workIn(history, epoch, target);
      const success = completedBy(history, work, epoch.endedAt).at(-1);
      const spoiler = history
        .stepsOf(work)
        .find(
          ({ createdAt, task }) =>
            success &&
            createdAt > success.endedAt &&
            (task.startedAt ?? Infinity) < epoch.startedAt,
        );
      if (!success) yield `${say.run(epoch)} succeeded without ${work}`;
      else if (spoiler)
        yield `${say.run(epoch)} reused ${say.step(success)}, which ${spoiler.id} had overwritten`;
    }
  }
}

export function* greenExecutionIsTrue(history: History) {
  for (const { status, output, identity, stoppedAt = 0 } of history.jobExecutions) {
    if (status !== 'SUCCEEDED') continue;
    const summary: RunSummary = JSON.parse(output ?? '{}');
    const epoch = history.epochs.findLast(
      ({ id, end, endedAt }) =>
        id === summary.run && end?.state === 'succeeded' && endedAt <= stoppedAt,
    );
    if (!epoch || summary.state !== 'succeeded') {
      yield `${identity.name} succeeded, and its run ${summary.run} had not`;
      continue;
    }
    for (const [stage, { state }] of Object.entries(summary.stages)) {
      const ran = completedBy(history, workIn(history, epoch, stage), stoppedAt).length > 0;
      if (state === 'succeeded' ? !ran : epoch.definition.targets.includes(stage)) {
        yield `${identity.name} succeeded, and wrongly shows ${stage} as ${state}`;
      }
    }
  }
}

/** A `force` that ends green has run its targets afresh; a `from`, that stage and then what follows. */
export function* rerunReallyRan(history: History) {
  for (const { execution, force, from, run, at } of history.requested('start')) {
    const found = history.jobExecutions.find(({ identity }) => identity.name === execution);
    const epoch = history.epochs.find(({ label }) => label === run);
    if (!epoch || found?.status !== 'SUCCEEDED' || found.redrives > 0) continue;
    const redoneAt = new Map<string, number>();
    for (const stage of stagesOf(history.blueprint, epoch.definition, parentsInEveryVersion)) {
      const parents = parentsInEveryVersion(stage).flatMap((name) => redoneAt.get(name) ?? []);
      const isAsked = force ? epoch.definition.targets.includes(stage.name) : stage.name === from;
      if (!isAsked && (force || parents.length === 0)) continue;
      const since = Math.max(at, ...(epoch.definition.ancestors ? parents : []));
      const fresh = completedBy(history, workOf(stage, epoch), found.stoppedAt ?? 0).find(
        ({ createdAt }) => createdAt >= since,
      );
      if (fresh) redoneAt.set(stage.name, fresh.endedAt);
      else
        yield `${execution} was to run ${stage.name} again after ${say.clock(since)}, and succeeded without it`;
    }
  }
}

export function* parentsComeFirst(history: History) {
  for (const step of history.steps.filter(({ isCleanup }) => !isCleanup)) {
    const users = history.epochs.filter(
      ({ works, startedAt }) => works.has(step.work) && startedAt <= step.createdAt,
    );
    if (users.length === 0 || users.some(({ definition }) => !definition.ancestors)) continue;
    for (const parent of step.terms.needs) {
      if (completedBy(history, workIn(history, users[0], parent), step.createdAt).length === 0) {
        yield `${say.step(step)} was added before its parent ${parent} had succeeded`;
      }
    }
  }
}

/** A deploy never changes live work. Judged in fair weather, where a start takes no time. */
export function* runsKeepTheirPlan(history: History) {
  const deploys = history.requested('deploy');
  const versionAt = (at: number) => deploys.findLast((deploy) => deploy.at <= at)?.version ?? 0;
  for (const step of history.steps.filter(({ isCleanup }) => history.fair && !isCleanup)) {
    const { version } = step;
    const pins = ({ works, startedAt }: Epoch) =>
      works.has(step.work) &&
      startedAt <= step.createdAt &&
      (versionAt(startedAt - 1000) === version ||
        deploys.some(
          (deploy) => deploy.version === version && Math.abs(deploy.at - startedAt) <= 1000,
        ));
    if (!history.epochs.some(pins))
      yield `${say.step(step)} is of version ${version}, which none of its runs began with`;
  }
}
