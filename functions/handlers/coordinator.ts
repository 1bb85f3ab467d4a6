import type { CommandReply, CoordinatorInput, DecideReply } from '../../core/messages.ts';
import { decide } from '../graph/decide.ts';
import { inspectJobExecution, inspectStageExecution } from '../graph/executions.ts';
import { follow } from '../graph/follow.ts';
import { ALL_PERFORMERS } from '../graph/performers.ts';
import type { Ports } from '../ports.ts';
import { obey } from '../schedules/commands.ts';
import type { Session } from '../session.ts';
import { handlerOf } from './handler.ts';

/** EventBridge's "Step Functions Execution Status Change". */
export interface ExecutionEvent {
  detail: { name: string; stateMachineArn: string };
}

async function coordinate(
  session: Session,
  input: CoordinatorInput | ExecutionEvent,
): Promise<DecideReply | CommandReply> {
  if ('op' in input) {
    if (input.op === 'decide') return decide(session, input);
    if (input.op !== 'follow') return obey(session, input);
    await follow(session, input);
  } else {
    const { name, stateMachineArn } = input.detail;
    const { jobMachineArn, stageMachineArn } = session.ports.settings;
    if (stateMachineArn === jobMachineArn) await inspectJobExecution(session, name);
    if (stateMachineArn === stageMachineArn) await inspectStageExecution(session, name);
  }
  return { ok: true };
}

export const makeCoordinator = (ports: Ports) => handlerOf(ports, ALL_PERFORMERS, coordinate);
