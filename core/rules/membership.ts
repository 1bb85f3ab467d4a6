/** Which runs need a stage run. The members live on the stage run, so one write decides. */
import { hasEnded, type Member, type StageRun, type Success } from '../records.ts';
import { type Edit, type RunRef, sameRun } from './effects.ts';
import { recheck, requestStop, waiting } from './stage.ts';

/** A run's view of one of its stages. */
export interface Need extends RunRef {
  job: string;
  since: number;
  /** An abort at or before this time starts afresh. */
  reviveUpTo?: number;
  /** A success that began at or before this time does not count. */
  rerunUpTo?: number;
  /** The rerun takes in parents of the stage too. */
  rerunsParents?: boolean;
  /** Under `--force`, an ancestor that another job also ran still counts. */
  spareShared?: boolean;
  /** A success of this generation or an earlier one has lost its output. */
  lostGeneration?: number;
}

/** About 1,500 runs. */
const MEMBER_BYTES = 150_000;

/** `absent`: the run must join, which may start a new generation. */
export type Standing = 'done' | 'member' | 'aborted' | 'absent';

export const memberOf = (stage: StageRun | undefined, run: RunRef): Member | undefined =>
  stage?.members.find((member) => sameRun(member, run));

export function counts(success: Success, need: Need): boolean {
  if (success.generation <= (need.lostGeneration ?? 0)) return false;
  if (need.rerunUpTo === undefined || success.readyAt > need.rerunUpTo) return true;
  return Boolean(need.spareShared) && success.jobs.some((job) => job !== need.job);
}

export function standingOf(stage: StageRun | undefined, need: Need): Standing {
  if (!stage) return 'absent';
  if (!hasEnded(stage.state)) return memberOf(stage, need) ? 'member' : 'absent';
  if (stage.state === 'aborted')
    return (stage.endedAt ?? 0) <= (need.reviveUpTo ?? -1) ? 'absent' : 'aborted';
  return stage.success && counts(stage.success, need) ? 'done' : 'absent';
}

export function join(
  stage: StageRun | undefined,
  identity: Pick<StageRun, 'key' | 'id' | 'name'>,
  need: Need,
): StageRun | undefined {
  if (standingOf(stage, need) !== 'absent') return stage;
  const { run, epoch, since } = need;
  const member: Member = { run, epoch, since, cursor: 0, holds: need.rerunsParents || undefined };
  if (!stage || hasEnded(stage.state)) return waiting(stage ?? identity, [member]);
  const members = [...stage.members, member];
  // Past DynamoDB's 400 KB the stage run could not even record its end. The run tries again later.
  if (members.length > 100 && Buffer.byteLength(JSON.stringify(members)) > MEMBER_BYTES) {
    throw new Error(`${stage.id} is shared by too many live runs to take another just now.`);
  }
  return { ...stage, members };
}

/** The last one out stops the stage run, and stays on as `left` until it has stopped. */
export function leave(stage: StageRun, run: RunRef, edit: Edit): StageRun {
  const member = memberOf(stage, run);
  if (!member || member.left) return stage;
  const others = stage.members.filter((other) => other !== member);
  if (others.some((other) => !other.left)) {
    // A join that stalled past its own run's end must not keep the step alive.
    edit.owe({ type: 'vet', key: stage.key });
    const rest = { ...stage, members: others };
    return member.holds && stage.state === 'waiting' ? recheck(rest, edit) : rest;
  }
  const hasWorkToStop = stage.attempt || stage.unswept;
  const members = hasWorkToStop ? [...others, { ...member, left: true as const }] : others;
  return requestStop(
    { ...stage, members },
    { end: 'cancelled', reason: 'No run needs it any longer.' },
    edit,
  );
}

/** This run's parents are done. Another's rerun may still hold the stage back. */
export function unhold(stage: StageRun, run: RunRef): StageRun {
  const member = memberOf(stage, run);
  if (!member?.holds) return stage;
  const members = stage.members.map((other) =>
    other === member ? { ...other, holds: undefined } : other,
  );
  return { ...stage, members };
}

export const isHeldBack = (stage: StageRun | undefined): boolean =>
  stage?.state === 'waiting' && stage.members.some((member) => member.holds);

export function watchParent(stage: StageRun, run: RunRef, cursor: number, edit: Edit): StageRun {
  const member = memberOf(stage, run);
  if (stage.state !== 'waiting' || !member || member.cursor === cursor) return stage;
  // That parent may have ended just before this write, so it is read again afterwards.
  edit.owe({ type: 'check', stage: stage.name, key: stage.key, run: run.run, epoch: run.epoch });
  const members = stage.members.map((other) => (other === member ? { ...other, cursor } : other));
  return { ...stage, members };
}

/** Notes a reuse, and puts off the expiry of a success that a live run rests on. */
export function keep(stage: StageRun, job: string, renewBefore: number, now: number): StageRun {
  const { success } = stage;
  if (!success || !hasEnded(stage.state)) return stage;
  const known = success.jobs.includes(job) || success.jobs.length > 1;
  if (known && (stage.renewedAt ?? success.at) >= renewBefore) return stage;
  return {
    ...stage,
    renewedAt: now,
    success: known ? success : { ...success, jobs: [...success.jobs, job] },
  };
}
