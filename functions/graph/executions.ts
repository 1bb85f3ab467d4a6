/** Repairs what a stopped, failed or lost execution leaves. Events only make this happen sooner. */
import { executionArn, stageKeyOfExecution } from '../../core/names.ts';
import { detach, refOf } from '../../core/rules/run.ts';
import { handOver, requestStop } from '../../core/rules/stage.ts';
import { unless } from '../adapters/sdk.ts';
import { startStage } from '../desks/performers.ts';
import type { Session } from '../session.ts';
import { startJob } from './follow.ts';

/** Undefined if it does not exist. Asked afresh, since an event may be from before a redrive. */
async function statusOf(session: Session, machineArn: string, name: string, redrives = 0) {
  const call = session.ports.states.describeExecution({
    executionArn: executionArn(machineArn, name),
  });
  const found = await unless(['ExecutionDoesNotExist'], call);
  // The answer is eventually consistent, and may describe the execution as it was before a redrive.
  return found && (found.redriveCount ?? 0) < redrives ? 'RUNNING' : found?.status;
}

const isLive = (status: string | undefined) => status === 'RUNNING' || status === 'PENDING_REDRIVE';

export async function inspectStageExecution(session: Session, execution: string): Promise<void> {
  const key = stageKeyOfExecution(execution);
  if ((await session.read('stage', key))?.execution?.name !== execution) return;
  const status = await statusOf(session, session.ports.settings.stageMachineArn, execution);
  if (isLive(status)) return;
  if (!status) return startStage(session, { turn: { stage: key, execution } });
  await session.change('stage', key, (stage, edit) => {
    if (stage.execution?.name !== execution) return stage;
    // Either way a successor adopts the attempt, if only to cancel its step.
    const adopted = handOver(stage, edit);
    return status === 'ABORTED'
      ? requestStop(adopted, { end: 'aborted', reason: 'Its execution was stopped.' }, edit)
      : adopted;
  });
}

export async function inspectJobExecution(
  session: Session,
  execution: string,
  runId?: string,
): Promise<void> {
  const id = runId ?? (await session.read('link', execution))?.run;
  const run = id === undefined ? undefined : await session.read('run', id);
  const follower = run?.followers.find((known) => known.execution === execution);
  if (!run || !follower || run.endedAt) return;
  const status = await statusOf(
    session,
    session.ports.settings.jobMachineArn,
    execution,
    follower.redrives,
  );
  if (isLive(status)) return;
  if (!status) return startJob(session, { type: 'startJob', execution, ...refOf(run) });
  await session.change('run', run.id, (known, edit) => {
    const redriven = known.followers.some(
      (other) => other.execution === execution && other.redrives > follower.redrives,
    );
    return redriven ? known : detach(known, execution, status === 'ABORTED', edit);
  });
}

/** One page lists 1,000 executions, where describing as many would take over a minute. */
export async function runningExecutions(
  session: Session,
  stateMachineArn: string,
): Promise<Set<string>> {
  const names = new Set<string>();
  let nextToken: string | undefined;
  do {
    const page = await session.ports.states.listExecutions({
      stateMachineArn,
      statusFilter: 'RUNNING',
      maxResults: 1000,
      nextToken,
    });
    for (const { name } of page.executions ?? []) names.add(name ?? '');
    nextToken = page.nextToken;
  } while (nextToken);
  return names;
}
