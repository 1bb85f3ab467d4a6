import pMap from 'p-map';
import type { DeployPorts } from './handler.ts';

const CAUSE = 'The stack is being deleted.';
const PATIENCE_MS = 5 * 60_000;
const PAUSE_MS = 2_000;

/**
 * Cancels every run, as Stop in the console would, and waits while their steps are stopped. Else
 * the steps would run on unwatched, and a machine with live executions is slow to delete.
 */
export async function drain(ports: DeployPorts): Promise<void> {
  const { settings, clock } = ports;
  const stopAll = (executions: string[]) =>
    pMap(executions, (executionArn) => ports.stopExecution({ executionArn, cause: CAUSE }), {
      concurrency: 4,
    });

  const giveUpAt = clock.now() + PATIENCE_MS;
  for (;;) {
    // Each round looks again, since the end of one run may start the next in its queue.
    const jobs = await running(ports, settings.jobMachineArn);
    await stopAll(jobs);
    const stages = await running(ports, settings.stageMachineArn);
    if (jobs.length + stages.length === 0) return;
    if (clock.now() > giveUpAt) {
      await stopAll(stages);
      return;
    }
    await clock.sleep(PAUSE_MS);
  }
}

async function running({ states }: DeployPorts, stateMachineArn: string): Promise<string[]> {
  const arns: string[] = [];
  let nextToken: string | undefined;
  do {
    const request = { stateMachineArn, maxResults: 1000, nextToken };
    const page = await states.listExecutions({ ...request, statusFilter: 'RUNNING' });
    arns.push(...(page.executions ?? []).flatMap(({ executionArn }) => executionArn ?? []));
    nextToken = page.nextToken;
  } while (nextToken);
  return arns;
}
