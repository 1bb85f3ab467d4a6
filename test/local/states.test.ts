import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { LocalStates, MACHINE_ARNS } from '../../local/states/index.ts';
import { namedError, runHandler } from '../../local/states/lambda.ts';
import { VirtualClock } from '../support/clock.ts';
import { seeded } from '../support/random.ts';

const definitions = JSON.parse(readFileSync('dist/definitions.json', 'utf8'));
const HOUR = 3_600_000;
const turn = { stage: 'key', execution: 'one' };

/** The synthesized machines, over handlers that a test supplies. */
function setUp(handlers, options = {}) {
  const clock = new VirtualClock(Date.parse('2027-01-04T00:00:00Z'), seeded(1).next);
  const events = [];
  const calls = [];
  const states = new LocalStates({
    clock,
    definitions,
    newId: seeded(1).id,
    emit: (event) => events.push(event),
    invoke: (name, event) => {
      calls.push({ name, event, at: clock.now() });
      return runHandler(clock, name, async () => handlers[name]?.(event, clock), event);
    },
    ...options,
  });
  const start = (machine, input, name = 'one') =>
    states.start({
      stateMachineArn: MACHINE_ARNS[`${machine}MachineArn`],
      name,
      input: JSON.stringify(input),
    });
  const token = () => calls.findLast((call) => call.event.token).event.token;
  return { clock, api: states.api, events, calls, start, token };
}

const sleepyStage = {
  addStep: () => ({ ...turn, next: 'poll' }),
  pollStep: () => ({ ...turn, next: 'sleep' }),
  coordinator: () => ({ ...turn, next: 'done' }),
};

describe('task tokens', () => {
  it('ends an execution with what its token is answered, once', async () => {
    const { clock, api, start, token } = setUp({});
    const execution = start('job', { job: 'all' });
    await clock.advance(1000);
    const answer = { taskToken: token(), output: '{"state":"succeeded"}' };
    await api.sendTaskSuccess(answer);
    await clock.advance(1);

    expect(execution).toMatchObject({ status: 'SUCCEEDED', output: answer.output });
    await expect(api.sendTaskSuccess(answer)).rejects.toMatchObject({ name: 'TaskTimedOut' });
    await expect(api.sendTaskSuccess({ ...answer, taskToken: 'made up' })).rejects.toMatchObject({
      name: 'InvalidToken',
    });
  });

  it('closes a token when its task times out, and gives the next visit a new one', async () => {
    const { clock, api, start, token } = setUp(sleepyStage);
    const execution = start('stage', turn);
    await clock.advance(1000);
    const first = token();
    await clock.advance(HOUR);
    const output = JSON.stringify({ ...turn, next: 'decide' });

    await expect(api.sendTaskSuccess({ taskToken: first, output })).rejects.toMatchObject({
      name: 'TaskTimedOut',
    });
    await api.sendTaskSuccess({ taskToken: token(), output });
    await clock.advance(1);
    expect(execution.status).toBe('SUCCEEDED');
  });

  it.each([
    [false, 'SUCCEEDED'],
    [true, 'RUNNING'],
  ])('with callbackWaitsForLambda %s, an early answer leaves it %s', async (waits, status) => {
    const { clock, api, start, token } = setUp(
      { coordinator: (_, clock) => clock.sleep(10_000) },
      { callbackWaitsForLambda: waits },
    );
    const execution = start('job', {});
    await clock.advance(1000);
    await api.sendTaskSuccess({ taskToken: token(), output: '1' });
    await clock.advance(1000);
    expect(execution.status).toBe(status);
    await clock.advance(10_000);
    expect(execution.status).toBe('SUCCEEDED');
  });
});

describe('Lambda', () => {
  it('retries the whole unit after a throttle, on the virtual clock', async () => {
    let throttles = 3;
    const { clock, calls, start } = setUp({
      ...sleepyStage,
      pollStep() {
        if (throttles-- > 0) throw namedError('ThrottlingException', 'Rate exceeded');
        return { ...turn, next: 'decide' };
      },
    });
    const execution = start('stage', turn);
    await clock.advance(60_000);

    expect(execution.status).toBe('SUCCEEDED');
    expect(calls.filter((call) => call.name === 'addStep')).toHaveLength(4);
    expect(calls.at(-1).at).toBeGreaterThan(calls[0].at);
  });

  it('times a function out as Lambda names it', async () => {
    const { clock, calls, start } = setUp({ ...sleepyStage, addStep: () => new Promise(() => {}) });
    start('stage', turn);
    await clock.advance(HOUR);

    expect(calls[1].at - calls[0].at).toBe(60_000);
    expect(calls[1].event.turn.fault.Error).toBe('Sandbox.Timedout');
  });
});

describe('stop and redrive', () => {
  it('stops an execution, closes its token and calls nothing more', async () => {
    const { clock, api, start, token, calls, events } = setUp(sleepyStage);
    const { identity } = start('stage', turn);
    await clock.advance(1000);
    await api.stopExecution({ executionArn: identity.arn });
    const made = calls.length;
    await clock.advance(3 * HOUR);

    expect(calls).toHaveLength(made);
    expect(events.map((event) => event.detail.status)).toEqual(['RUNNING', 'ABORTED']);
    await expect(api.sendTaskFailure({ taskToken: token() })).rejects.toMatchObject({
      name: 'TaskTimedOut',
    });
  });

  it('redrives a failed Job execution into its task, as the same execution', async () => {
    const { clock, api, start, token, calls } = setUp({});
    const execution = start('job', { job: 'all' });
    const target = { executionArn: execution.identity.arn };
    await clock.advance(1000);
    await expect(api.redriveExecution(target)).rejects.toMatchObject({
      name: 'ExecutionNotRedrivable',
    });
    await api.sendTaskFailure({ taskToken: token(), error: 'Stepwell.RunFailed', cause: 'why' });
    await clock.advance(HOUR);
    expect(await api.describeExecution(target)).toMatchObject({
      status: 'FAILED',
      error: 'Stepwell.RunFailed',
      cause: 'why',
    });

    await api.redriveExecution(target);
    await clock.advance(1000);
    expect(execution.status).toBe('RUNNING');
    expect(calls.at(-1).event.execution).toMatchObject({
      Id: target.executionArn,
      Name: 'one',
      Input: { job: 'all' },
      StartTime: '2027-01-04T00:00:00.000Z',
      RedriveCount: 1,
    });
  });
});

describe("AWS's rules", () => {
  it('starts idempotently only for the same input while running, until 90 days pass', async () => {
    const { clock, api, start } = setUp({});
    const first = start('job', { job: 'a' });
    expect(start('job', { job: 'a' })).toBe(first);
    expect(() => start('job', { job: 'b' })).toThrow('Execution Already Exists');
    await api.stopExecution({ executionArn: first.identity.arn });
    expect(() => start('job', { job: 'a' })).toThrow('Execution Already Exists');
    await clock.advance(91 * 24 * HOUR);
    expect(start('job', { job: 'a' })).not.toBe(first);
  });

  it.each(['a'.repeat(81), 'report@2027-01-01T00:00:00Z', 'two words', ''])(
    'refuses the name %j',
    (name) => expect(() => setUp({}).start('job', {}, name)).toThrow(/name/i),
  );

  it('refuses an input, output or cause that is too large', async () => {
    const { clock, api, start, token } = setUp({});
    const large = 'é'.repeat(131_072);
    expect(() => start('job', large)).toThrow('262144 bytes');
    start('job', {});
    await clock.advance(1);
    const taskToken = token();
    await expect(api.sendTaskSuccess({ taskToken, output: `"${large}"` })).rejects.toThrow('bytes');
    await expect(api.sendTaskFailure({ taskToken, cause: large })).rejects.toThrow('32768');
  });

  it('fails an execution whose Lambda returns too much, past a Retry on States.ALL', async () => {
    const { clock, start } = setUp({
      ...sleepyStage,
      pollStep: () => ({ ...turn, next: 'decide' }),
      coordinator: () => 'x'.repeat(300_000),
    });
    const execution = start('stage', turn);
    await clock.advance(1000);
    expect(execution).toMatchObject({ status: 'FAILED', error: 'States.DataLimitExceeded' });
  });

  it('fails an execution whose history is full', async () => {
    const { clock, start } = setUp(sleepyStage);
    const execution = start('stage', turn);
    await clock.advance(30 * 24 * HOUR);
    expect(execution.status).toBe('RUNNING');
    await clock.advance(60 * 24 * HOUR);
    expect(execution).toMatchObject({ status: 'FAILED', error: 'States.Runtime' });
  });

  it('lists executions newest first, a page at a time', async () => {
    const { api, start } = setUp({});
    for (let count = 0; count < 150; count++) start('job', {}, `run-${count}`);
    const request = { stateMachineArn: MACHINE_ARNS.jobMachineArn, statusFilter: 'RUNNING' };
    const first = await api.listExecutions(request);
    await api.stopExecution({ executionArn: first.executions[0].executionArn });
    const second = await api.listExecutions({ ...request, nextToken: first.nextToken });

    expect(first.executions).toHaveLength(100);
    expect(second.executions.map(({ name }) => name)).toEqual(
      Array.from({ length: 50 }, (_, index) => `run-${49 - index}`),
    );
    expect(second.nextToken).toBeUndefined();
  });
});
