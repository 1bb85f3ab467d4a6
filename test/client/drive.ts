import { createClient } from '../../client/client.ts';
import { createWorld, SECOND } from '../support/world.ts';

/** A client of a simulated stack. Time passes for as long as each of its calls takes. */
export function clientOf(pipeline, options = {}) {
  const world = createWorld({ pipeline, ...options });
  const connection = Object.create(world.connection);
  const plain = createClient(connection, { clock: world.clock });
  const client = new Proxy(plain, {
    get:
      (target, method) =>
      async (...values) => {
        await world.advance(0);
        return world.wait(target[method](...values));
      },
  });
  const running = async (stage, nth = 1) => {
    await world.until(() => world.steps(stage)[nth - 1]?.state === 'RUNNING');
    await world.advance(SECOND);
  };
  return { world, client, connection, running };
}

export const shell = (...needs) => ({ shell: 'true', needs });

export const statesOf = (run) =>
  Object.fromEntries(
    run.stages.map(({ name, state, reused }) => [name, reused ? 'reused' : state]),
  );

export const effectsOf = (preview) =>
  Object.fromEntries(preview.stages.map(({ name, effect }) => [name, effect]));
