/** Ends a run once no stage run counts it as a member. */
import { chunks } from '../../core/chunks.ts';
import { stageOf } from '../../core/graph.ts';
import type { Abort, Run, StageRun } from '../../core/records.ts';
import { DAY, SECOND, sameRun } from '../../core/rules/effects.ts';
import { leave, memberOf, standingOf } from '../../core/rules/membership.ts';
import { resultOf, totalsOf } from '../../core/rules/results.ts';
import { endOf, revivesAfter } from '../../core/rules/run.ts';
import { abortOf } from '../../core/rules/stage.ts';
import { encode, KEYS } from '../adapters/layout.ts';
import { usePlaces } from '../clusters/upkeep.ts';
import { forAll, type Session } from '../session.ts';
import { firstHolding, type RunContext, readStages } from './context.ts';
import { failRun, joinStage } from './readiness.ts';

/** With the longest reasons, a chunk stays under DynamoDB's 400 KB. */
const RESULTS_PER_CHUNK = 64;

export async function leaveAll(
  session: Session,
  { ref }: RunContext,
  stages: (StageRun | undefined)[],
): Promise<void> {
  const joined = stages.filter((stage): stage is StageRun => {
    const member = memberOf(stage, ref);
    return member !== undefined && !member.left;
  });
  // Children first, so that none starts because its parent ended meanwhile.
  await forAll(joined.reverse(), ({ key }) =>
    session.change('stage', key, (stage, edit) => leave(stage, ref, edit)),
  );
}

/** Changes the run only if it is still in the state that was judged. */
function changeIfSame(
  session: Session,
  { run, ref }: RunContext,
  next: (run: Run) => Run,
  thenDrive: boolean,
) {
  return session.change('run', run.id, (known, { owe }) => {
    const same =
      known.epoch === run.epoch &&
      known.state === run.state &&
      known.failure?.key === run.failure?.key;
    if (!same && (known.epoch !== run.epoch || known.endedAt || !known.expanded)) return known;
    if (thenDrive || !same) owe({ type: 'drive', ...ref });
    return same ? next(known) : { ...known };
  });
}

/** The stage may have ended just before this write, so the run is driven again afterwards. */
const watch = (session: Session, context: RunContext, cursor: number) =>
  changeIfSame(session, context, (run) => ({ ...run, cursor }), true);

export async function progress(session: Session, context: RunContext): Promise<void> {
  const { run, ref, graph } = context;
  const cursor = await firstHolding(
    session,
    context,
    graph.names,
    run.cursor,
    (_, stage) => !!memberOf(stage, ref),
  );
  const name = graph.names.at(-1 - cursor);
  const watched = name === undefined ? undefined : session.last('stage', context.keyOf(name));
  if (run.state === 'stopping' && watched && !memberOf(watched, ref)?.left) {
    // A join that landed late. Whoever undoes it tells nobody, so this run must not wait on it.
    await leaveAll(session, context, [watched]);
    await watch(session, context, cursor);
    return;
  }
  if (cursor === run.cursor && cursor < graph.names.length) return;
  if (cursor < graph.names.length) {
    await watch(session, context, cursor);
    return;
  }

  const stages = await readStages(session, context, graph.names);
  const holding = stages.findLastIndex((stage) => memberOf(stage, ref));
  if (run.state === 'stopping') await leaveAll(session, context, stages);
  const mended =
    holding < 0 &&
    run.state === 'running' &&
    !run.failure &&
    (await mend(session, context, stages));
  if (holding >= 0 || mended)
    await watch(session, context, holding < 0 ? 0 : stages.length - 1 - holding);
  else await end(session, context, stages);
}

/** Green must be true, so each target is looked at once more. Resolves to whether one fell short. */
async function mend(
  session: Session,
  context: RunContext,
  stages: (StageRun | undefined)[],
): Promise<boolean> {
  const { graph, ref, plan } = context;
  const absent: string[] = [];
  let abort: Abort | undefined;
  for (const [position, name] of graph.names.entries()) {
    const stage = stages[position];
    // Word of an abort may still be on its way, while another run has already revived the stage.
    for (const { effect } of session.owedBy('stage', context.keyOf(name))) {
      if (effect.type === 'tell' && effect.runs.some((told) => sameRun(told, ref)))
        abort ??= effect.abort;
    }
    const standing = graph.isTarget(name) && standingOf(stage, context.needOf(name));
    if (standing === 'absent') absent.push(name);
    if (standing === 'aborted' && stage) abort ??= abortOf(stage);
  }
  if (abort) await failRun(session, context, abort);
  else {
    await usePlaces(
      session,
      context,
      absent.map((name) => stageOf(plan, name)),
    );
    await forAll(absent, (name) => joinStage(session, context, name, context.needOf(name), true));
  }
  return abort !== undefined || absent.length > 0;
}

/** The results are stored apart from the stage runs, which other runs may run again. */
async function end(
  session: Session,
  context: RunContext,
  stages: (StageRun | undefined)[],
): Promise<void> {
  const { graph, run } = context;
  const { table, settings } = session.ports;
  const state = endOf(run);
  const endedAt = Math.max(session.now, run.since);
  const results = graph.stages.map((stage, position) =>
    resultOf(graph, { ...run, state }, stage, context.keyOf(stage.name), stages[position]),
  );
  const id = session.ports.newId();
  const expires = Math.ceil((endedAt + (settings.retentionDays + 7) * DAY) / SECOND);
  const parts = chunks(results, RESULTS_PER_CHUNK);
  await forAll(parts, (part, position) =>
    table.put({ ...encode(KEYS.results(id, position), part, id), expires }),
  );
  const ending = {
    state,
    endedAt,
    results: { id, chunks: parts.length },
    totals: totalsOf(results),
    revives: revivesAfter(run, results),
  };
  await changeIfSame(session, context, (known) => ({ ...known, ...ending }), false);
}
