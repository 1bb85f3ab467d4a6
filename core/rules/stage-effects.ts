/** What follows from any change of a stage run, whichever rule made it. */
import type { AttemptChanged } from '../events.ts';
import type { Attempt, StageRun } from '../records.ts';
import { nextFor } from './attempt.ts';
import type { Edit } from './effects.ts';
import { type Pointer, parseQueue, pointersOf, queueName, samePointer } from './queues.ts';

const MOST_RUNS_LISTED = 50;

export function followStageChange(
  before: StageRun | undefined,
  after: StageRun,
  edit: Edit,
): StageRun {
  fileInQueues(before, after, edit);
  const pool = before?.terms?.pool;
  if (pool && before.ticket && before.ticket !== after.ticket) {
    edit.owe({ type: 'freeSlot', pool, key: after.key, ticket: before.ticket });
  }
  if (after.execution && after.execution.name !== before?.execution?.name) {
    edit.owe({ type: 'startStage', turn: { stage: after.key, execution: after.execution.name } });
  }
  announce(before, after, edit);
  return wakeSleeper(after, edit);
}

function fileInQueues(before: StageRun | undefined, after: StageRun, { owe }: Edit): void {
  const [was, is] = [pointersOf(before), pointersOf(after)];
  const without = (some: Pointer[], others: Pointer[]) =>
    some.filter((pointer) => !others.some((other) => samePointer(pointer, other)));
  const [gone, fresh] = [without(was, is), without(is, was)];
  for (const pointer of gone) owe({ type: 'dequeue', pointer });
  for (const pointer of fresh) owe({ type: 'enqueue', pointer });

  for (const { queue } of fresh) {
    const { kind, target } = parseQueue(queue);
    if (kind === 'pool') owe({ type: 'fillPool', pool: target });
    else if (kind === 'urgent')
      owe({ type: 'attend', desk: queueName('read', target), how: 'summon' });
    // Its own execution is on its way to add-step.
    else owe({ type: 'attend', desk: queue, how: kind === 'add' ? 'open' : 'summon' });
  }
  if (before?.terms && gone.some(({ queue }) => parseQueue(queue).kind === 'read')) {
    owe({ type: 'attend', desk: queueName('add', before.terms.place), how: 'roomFreed' });
  }
}

/** The token and the reason to wake meet in one item, so whichever is written second sends it. */
function wakeSleeper(stage: StageRun, { owe, now }: Edit): StageRun {
  if (!stage.sleeper) return stage;
  const { tokens, execution } = stage.sleeper;
  const next = nextFor(stage, execution, now);
  if (next === 'sleep') return stage;
  for (const token of tokens)
    owe({ type: 'wake', token, reply: { stage: stage.key, execution, next } });
  return { ...stage, sleeper: undefined };
}

/** Its end is announced when it is archived, with its cause. */
function progressOf(attempt: Attempt | undefined): AttemptChanged['state'][] {
  if (attempt?.purpose !== 'work' || !attempt.stepId) return [];
  return attempt.startedAt === undefined ? ['added'] : ['added', 'running'];
}

export function attemptChange(
  stage: StageRun,
  attempt: Attempt,
  state: AttemptChanged['state'],
): AttemptChanged {
  return {
    type: 'Attempt State Change',
    stageRun: stage.id,
    stage: stage.name,
    generation: attempt.generation,
    attempt: attempt.number,
    state,
    cluster: attempt.host,
    stepId: attempt.stepId,
  };
}

function announce(before: StageRun | undefined, after: StageRun, { owe }: Edit): void {
  const { attempt } = after;
  const known = before?.attempt?.marker === attempt?.marker ? progressOf(before?.attempt) : [];
  for (const state of progressOf(attempt).slice(known.length)) {
    if (attempt) owe({ type: 'announce', change: attemptChange(after, attempt, state) });
  }
  if (!before || before.state === after.state) return;

  const members = after.members.length > 0 ? after.members : before.members;
  const failed = after.state === 'aborted' || after.state === 'retrying';
  owe({
    type: 'announce',
    change: {
      type: 'Stage State Change',
      stageRun: after.id,
      stage: after.name,
      generation: after.generation,
      state: after.state,
      attempts: after.attempts,
      runs: members.slice(0, MOST_RUNS_LISTED).map((member) => member.run),
      runCount: members.length,
      reason: after.reason,
      cause: failed ? after.cause : undefined,
    },
  });
  if (after.state === 'aborted') owe({ type: 'measure', metric: 'StagesAborted', value: 1 });
}
