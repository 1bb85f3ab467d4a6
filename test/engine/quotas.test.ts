import { describe, expect, it } from 'vitest';
import {
  BOTH_WAYS,
  CLUSTER,
  expectNothingLeft,
  FOR_EVER,
  idOf,
  MINUTE,
  SECOND,
  start,
  worldOf,
} from './story.ts';

const many = (count, stageOf = (_n) => ({})) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`s${n}`, stageOf(n)]));

function recordCalls(world) {
  const calls = [];
  world.intercept((call, proceed) => {
    if (call.service === 'emr') calls.push({ ...call, at: world.clock.now() });
    return proceed();
  });
  return (operation) => calls.filter((call) => !operation || call.operation === operation);
}

async function addOthersSteps(world, count) {
  const step = {
    Name: 'other',
    ActionOnFailure: 'CONTINUE',
    HadoopJarStep: { Jar: 's3://jars/other.jar' },
  };
  for (let left = count; left > 0; left -= 100) {
    await world.emr.api.addJobFlowSteps({
      JobFlowId: CLUSTER,
      Steps: Array(Math.min(left, 100)).fill(step),
    });
    await world.advance(30 * SECOND);
  }
}

describe("EMR's quotas", () => {
  it('carry 200 steps on two clusters in two adds and no throttle, without events', async () => {
    const clusters = { even: { id: 'j-EVEN' }, odd: { id: 'j-ODD' } };
    const world = worldOf(
      many(200, (n) => ({ cluster: n % 2 ? 'odd' : 'even' })),
      { events: false, pipeline: { clusters } },
    );
    const calls = recordCalls(world);
    expect((await start(world).result()).status).toBe('SUCCEEDED');
    expect(calls('addJobFlowSteps')).toHaveLength(2);
    expect(calls().length).toBeLessThanOrEqual(30);
    expect(world.logs.filter((line) => line.Throttles)).toEqual([]);
  });

  it('are not touched by a chain whose events arrive, but for its adds', async () => {
    const world = worldOf(many(4, (n) => ({ needs: n ? [`s${n - 1}`] : [] })));
    const calls = recordCalls(world);
    await start(world).result();
    expect(calls().map((call) => call.operation)).toEqual(Array(4).fill('addJobFlowSteps'));
  });

  it('cancel 150 steps in two calls', async () => {
    const world = worldOf(many(150));
    world.scripts.fallback = FOR_EVER;
    const calls = recordCalls(world);
    const job = start(world);
    await world.advance(MINUTE);
    await world.command({ op: 'cancel', run: idOf() });
    await job.result();
    expect(calls('cancelSteps')).toHaveLength(2);
    await expectNothingLeft(world);
  });

  it('are drawn on more slowly after a throttle that someone else caused', async () => {
    const readsIn = async (throttles) => {
      const world = worldOf(many(20), { events: false });
      world.scripts.fallback = { duration: 2 * MINUTE };
      const calls = recordCalls(world);
      world.fault({ operation: 'listSteps', times: throttles }, 'throttle');
      await start(world).result();
      return calls('listSteps').length;
    };
    expect(await readsIn(2)).toBeLessThan((await readsIn(0)) / 2);
  });

  it('let a sweep that outlasts its Lambda be carried on by the next', async () => {
    const quotas = { ListSteps: { burst: 2, perSecond: 1 / 75 } };
    const world = worldOf(many(200), { events: false, settings: { quotas } });
    expect((await start(world).result(30 * MINUTE)).status).toBe('SUCCEEDED');
  });

  it('keep reads bounded on a cluster with 1,000 old steps', async () => {
    const world = worldOf(many(30), { events: false });
    await addOthersSteps(world, 1000);
    const calls = recordCalls(world);
    world.fault({ operation: 'addJobFlowSteps' }, 'loseReply');
    await start(world).result();
    expect(world.steps('s0')).toHaveLength(1);
    expect(calls('listSteps').length).toBeLessThan(16);
  });
});

describe.each(BOTH_WAYS)('a full cluster, $way', ({ events }) => {
  it('makes stages queue for its 256 places', async () => {
    const world = worldOf(many(300), { events });
    world.scripts.fallback = { duration: 5 * MINUTE };
    const job = start(world);
    await world.advance(4 * MINUTE);
    expect(world.steps()).toHaveLength(256);
    expect((await job.result()).status).toBe('SUCCEEDED');
    expect(world.steps()).toHaveLength(300);
    await expectNothingLeft(world);
  });

  it("waits for room behind someone else's steps", async () => {
    const world = worldOf(many(5), { events });
    world.script('other', { duration: 20 * MINUTE });
    await addOthersSteps(world, 256);
    const { output } = await start(world).result();
    expect(output.stages.s4).toEqual({ state: 'succeeded', attempts: 1 });
    await expectNothingLeft(world);
  });
});
