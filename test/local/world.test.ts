import { expect, it } from 'vitest';
import { createWorld, MINUTE } from '../support/world.ts';

const pipeline = {
  defaults: { attempts: 2 },
  stages: { a: { shell: 'true' }, b: { needs: ['a'], shell: 'true' }, c: { shell: 'true' } },
};

async function story(seed) {
  const world = createWorld({ pipeline, seed });
  const calls = [];
  world.intercept((call, proceed) => {
    calls.push([world.clock.now(), call.fn, call.operation, JSON.stringify(call.input)]);
    return proceed();
  });
  world.fault({ operation: 'addJobFlowSteps', times: 2 }, 'throttle');
  world.script('a', [{ fail: true }, {}]);
  expect((await world.start().result()).status).toBe('SUCCEEDED');
  await world.settle();
  expect(world.leftovers()).toEqual([]);
  return calls;
}

it('tells the same story from the same seed, call for call', async () => {
  const first = await story(7);
  expect(await story(7)).toEqual(first);
  expect(await story(8)).not.toEqual(first);
});

it('lets a killed invocation make no further call', async () => {
  const world = createWorld({ pipeline });
  const { struck } = world.fault({ operation: 'addJobFlowSteps' }, 'killAfter');
  const job = world.start();
  await world.until(() => struck.length > 0);
  const { calls } = struck[0].invocation;
  await job.result();

  expect(struck[0].invocation.calls).toBe(calls);
  expect(world.lambdas.errors.map(({ error }) => error.name)).toEqual(['Runtime.ExitError']);
});

it('times a stalled invocation out, and its aborted request never leaves', async () => {
  const world = createWorld({ pipeline });
  world.fault({ fn: 'addStep', service: 'table' }, { stallBeforeMs: 5 * MINUTE });
  world.fault({ operation: 'addJobFlowSteps' }, { stallBeforeMs: 5 * MINUTE });
  await world.start().result();
  await world.advance(10 * MINUTE);

  expect(world.lambdas.errors.map(({ error }) => error.name)).toContain('Sandbox.Timedout');
  expect(world.steps()).toHaveLength(3);
});

it("leaves evidence that the guard's own reader understands", async () => {
  const world = createWorld({ pipeline: { stages: { a: { shell: 'true' } } } });
  world.script('a', { fail: 'no such table', exitCode: 3 });
  const { cause } = await world.start().result();

  expect(cause).toContain('exited with 3');
  expect(world.steps('clean-up after a')).toEqual([]);
});

it('says what is still live when a story does not end', async () => {
  const world = createWorld({ pipeline });
  world.script('c', { duration: Infinity });
  await expect(world.start().result(5 * MINUTE)).rejects.toThrow(/step c .* is RUNNING/);
});
