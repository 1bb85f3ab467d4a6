/** Moves a run along: it joins its stage runs, hears how they end, and leaves them when it stops. */
import { stageOf } from '../../core/graph.ts';
import type { Run, StageRun } from '../../core/records.ts';
import { DAY, type Effect, type RunRef } from '../../core/rules/effects.ts';
import { keep, memberOf } from '../../core/rules/membership.ts';
import { needsOf } from '../../core/rules/needs.ts';
import { noteJoined } from '../../core/rules/run.ts';
import { abortOf } from '../../core/rules/stage.ts';
import { usePlaces } from '../clusters/upkeep.ts';
import { RENEWALS } from '../lifecycles.ts';
import { forAll, type Session } from '../session.ts';
import { contextOf, liveContext, type RunContext, readStages } from './context.ts';
import { leaveAll, progress } from './ending.ts';
import { abandon, check, failRun, joinStage } from './readiness.ts';

export async function drive(session: Session, ref: RunRef): Promise<void> {
  const context = await liveContext(session, ref);
  if (!context) return;
  const { state, expanded } = context.run;
  if (expanded) return progress(session, context);

  if (state === 'running') await expand(session, context);
  else await leaveAll(session, context, await readStages(session, context, context.graph.names));
  await session.change('run', ref.run, (run, { owe }): Run => {
    if (run.epoch !== ref.epoch || run.state !== state || run.expanded) return run;
    owe({ type: 'drive', run: ref.run, epoch: ref.epoch });
    return { ...run, expanded: true };
  });
}

/** Every step of it is safe to repeat, so a Lambda that dies part-way is simply run again. */
async function expand(session: Session, context: RunContext): Promise<void> {
  const { graph, plan, ref } = context;
  const found = await readStages(session, context, graph.names);
  const records = new Map(graph.names.map((name, position) => [name, found[position]]));
  const needs = needsOf(graph, context.run, (name) => records.get(name));
  const aborted = records.get(needs.aborted.at(-1) ?? '');
  if (aborted && (await failRun(session, context, abortOf(aborted)))?.state !== 'running') return;

  await keepAll(
    session,
    context,
    needs.reuse.map((name) => records.get(name)),
  );
  await usePlaces(
    session,
    context,
    needs.join.map((name) => stageOf(plan, name)),
  );
  const joined = await forAll(needs.join, (name) =>
    joinStage(session, context, name, context.needOf(name), false),
  );
  // The run may have been cancelled, and may even have ended, while these joins were on their way.
  const run = await session.change('run', ref.run, (known, { now }) => noteJoined(known, ref, now));
  if (run?.epoch !== ref.epoch || run.state !== 'running')
    return leaveAll(session, context, joined);
  const latest = await contextOf(session, run);
  await forAll(needs.join, (name, position) => check(session, latest, name, joined[position]));
}

async function keepAll(
  session: Session,
  { run }: RunContext,
  stages: (StageRun | undefined)[],
): Promise<void> {
  const renewBefore = session.now - (session.ports.settings.retentionDays * DAY) / RENEWALS;
  const stale = stages.filter(
    (stage): stage is StageRun => !!stage && keep(stage, run.job, renewBefore, 0) !== stage,
  );
  await forAll(stale, ({ key }) =>
    session.change('stage', key, (stage, { now }) => keep(stage, run.job, renewBefore, now)),
  );
}

/** Nothing that a live run needs may expire, however long the run takes. */
export async function renew(session: Session, run: Run): Promise<void> {
  const context = await contextOf(session, run);
  await keepAll(session, context, await readStages(session, context, context.graph.names));
  await session.change('run', run.id, (known, { now }) => ({ ...known, renewedAt: now }));
}

export async function tell(session: Session, effect: Effect & { type: 'tell' }): Promise<void> {
  await forAll(effect.runs, async (ref) => {
    const context = await liveContext(session, ref);
    if (!context) return;
    const { graph } = context;
    const run = (effect.abort && (await failRun(session, context, effect.abort))) || context.run;
    if (run.epoch !== ref.epoch) return;
    if (run.state === 'running') {
      const children = graph.children(effect.stage);
      const records = await readStages(session, context, children);
      await forAll(children, async (name, position) => {
        const member = memberOf(records[position], ref);
        if (!member) return;
        if (!effect.succeeded) await abandon(session, context, name);
        else if (graph.parents(name).at(-1 - member.cursor) === effect.stage)
          await check(session, context, name, records[position]);
      });
    }
    if (run.expanded && graph.names.at(-1 - run.cursor) === effect.stage)
      await progress(session, { ...context, run });
  });
}
