/** Starts a stage run once its parents are done, running again any whose result no longer counts. */
import { clusterOf, stageOf } from '../../core/graph.ts';
import { stageRunId } from '../../core/identity.ts';
import { placeKey } from '../../core/names.ts';
import type { Abort, StageRun, Terms } from '../../core/records.ts';
import type { Effect } from '../../core/rules/effects.ts';
import {
  isHeldBack,
  join,
  leave,
  memberOf,
  type Need,
  standingOf,
  unhold,
  watchParent,
} from '../../core/rules/membership.ts';
import { fail, specOf } from '../../core/rules/run.ts';
import { abortOf, makeReady } from '../../core/rules/stage.ts';
import { isGuarded } from '../../core/step/guarded.ts';
import { usePlaces } from '../clusters/upkeep.ts';
import { forAll, type Session } from '../session.ts';
import { contextOf, firstHolding, type RunContext, readStages } from './context.ts';

/** `alone` is a join outside a run's expansion, which must itself owe the check of its parents. */
export function joinStage(
  session: Session,
  context: RunContext,
  name: string,
  need: Need,
  alone: boolean,
) {
  const { plan, run, ref } = context;
  const identity = {
    key: context.keyOf(name),
    id: stageRunId(plan, stageOf(plan, name), run),
    name,
  };
  return session.upsert('stage', identity.key, (stage, edit) => {
    const joined = join(stage, identity, need);
    if (alone && joined !== stage)
      edit.owe({ type: 'check', stage: name, key: identity.key, ...ref });
    return joined;
  });
}

export async function failRun(session: Session, { ref, graph }: RunContext, abort: Abort) {
  return session.change('run', ref.run, (run) =>
    run.epoch === ref.epoch ? fail(run, abort, graph.job.onFailure) : run,
  );
}

/** Under `onFailure: finish`, gives up a stage that can no longer run, and then what follows it. */
export function abandon(session: Session, { ref, keyOf }: RunContext, name: string) {
  return session.change('stage', keyOf(name), (stage, edit) => {
    if (stage.state !== 'waiting' || !memberOf(stage, ref)) return stage;
    edit.owe({ type: 'tell', stage: name, runs: [ref], succeeded: false });
    return leave(stage, ref, edit);
  });
}

export async function checkEffect(
  session: Session,
  effect: Effect & { type: 'check' },
): Promise<void> {
  const run = await session.read('run', effect.run);
  if (!run) return;
  if (run.epoch !== effect.epoch || run.state !== 'running') {
    await session.change('stage', effect.key, (stage, edit) => leave(stage, effect, edit));
    return;
  }
  await check(
    session,
    await contextOf(session, run),
    effect.stage,
    await session.read('stage', effect.key),
  );
}

export async function check(
  session: Session,
  context: RunContext,
  name: string,
  stage: StageRun | undefined,
): Promise<void> {
  const { graph, ref } = context;
  const member = memberOf(stage, ref);
  if (stage?.state !== 'waiting' || !member) return;
  const judgedAt = Math.max(session.now, (context.run.rerun?.joinedAt ?? 0) + 1);
  const parents = graph.parents(name);
  const needOf = (parent: string): Need => ({
    ...context.needOf(parent),
    lostGeneration: stage.lost?.[context.keyOf(parent)],
  });
  const seen = new Map<string, StageRun | undefined>();
  const holds = (parent: string, record: StageRun | undefined) => {
    seen.set(parent, record);
    return standingOf(record, needOf(parent)) !== 'done';
  };

  let cursor = await firstHolding(session, context, parents, member.cursor, holds);
  // A parent that was passed earlier may since have been run again.
  if (cursor === parents.length && member.cursor > 0)
    cursor = await firstHolding(session, context, parents, 0, holds);
  const watched = parents.at(-1 - cursor);
  if (watched === undefined)
    return start(
      session,
      context,
      stage,
      parents.flatMap((parent) => seen.get(parent) ?? []),
      judgedAt,
    );

  if (standingOf(seen.get(watched), needOf(watched)) !== 'member') {
    const records = await readStages(session, context, parents);
    const standings = parents.map((parent, position) =>
      standingOf(records[position], needOf(parent)),
    );
    const aborted = records[standings.indexOf('aborted')];
    if (aborted) {
      await failRun(session, context, abortOf(aborted));
      await abandon(session, context, name);
      return;
    }
    const absent = parents.filter((_, position) => standings[position] === 'absent');
    await usePlaces(
      session,
      context,
      absent.map((parent) => stageOf(context.plan, parent)),
    );
    await forAll(absent, (parent) => joinStage(session, context, parent, needOf(parent), true));
    return check(session, context, name, await session.read('stage', stage.key));
  }
  if (cursor !== member.cursor)
    await session.change('stage', stage.key, (known, edit) =>
      watchParent(known, ref, cursor, edit),
    );
}

async function start(
  session: Session,
  { plan, run, ref }: RunContext,
  stage: StageRun,
  parents: StageRun[],
  judgedAt: number,
): Promise<void> {
  const {
    digest,
    priority,
    timeoutMs,
    pool,
    work,
    cluster: clusterName,
  } = stageOf(plan, stage.name);
  const cluster = clusterOf(plan, clusterName);
  const ends = parents.map((parent) => parent.success?.at ?? 0).filter((at) => at > run.since);
  const terms: Terms = {
    digest,
    place: placeKey(cluster, run.id),
    priority,
    timeoutMs,
    pool,
    guarded: cluster.kind !== 'serverless' && isGuarded(work),
    replaceable: cluster.kind === 'name' || cluster.kind === 'launch',
    inputs: parents.flatMap(({ key, name, success }) =>
      stageOf(plan, name).output && success?.host
        ? [{ key, generation: success.generation, host: success.host }]
        : [],
    ),
    unblockedAt: ends.reduce((latest, at) => Math.max(latest, at), 0) || undefined,
  };
  const source = { plan: plan.hash, run: specOf(run) };
  const after = await session.change('stage', stage.key, (known, edit) => {
    // The parents were judged for this very wait, not for one after a later loss.
    const sameWait = known.generation === stage.generation && known.sequence === stage.sequence;
    if (known.state !== 'waiting' || !sameWait || !memberOf(known, ref)) return known;
    const released = unhold(known, ref);
    return isHeldBack(released) ? released : makeReady(released, source, terms, judgedAt, edit);
  });
  if (isHeldBack(after)) await vet(session, stage);
}

/** Drops any member whose run has ended. */
export async function vet(session: Session, { key }: { key: string }): Promise<void> {
  const members = (await session.read('stage', key))?.members.filter(({ left }) => !left) ?? [];
  const runs = await session.readMany(
    'run',
    members.map(({ run }) => run),
  );
  // A run that is stopping leaves by itself, and waits for the step to end.
  const gone = members.filter(
    ({ epoch }, position) => runs[position]?.epoch !== epoch || runs[position]?.endedAt,
  );
  await forAll(gone, (member) =>
    session.change('stage', key, (stage, edit) => leave(stage, member, edit)),
  );
}
