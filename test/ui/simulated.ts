import { serveConsole } from '../../cli/ui/server.ts';
import { createClient } from '../../client/client.ts';

const STEP_MS = 100;

/** The console over a simulated stack, whose clock goes at real speed from now on. */
export async function serveWorld(world, connection = world.connection) {
  const server = await serveConsole(createClient(connection, { clock: world.clock }), { port: 0 });
  let open = true;
  const running = (async () => {
    while (open) {
      await world.advance(STEP_MS);
      await new Promise((resolve) => setTimeout(resolve, STEP_MS));
    }
  })();
  return {
    /** With the token. */
    urlOf(path) {
      const url = new URL(path, server.url);
      url.searchParams.set('token', new URL(server.url).searchParams.get('token'));
      return url.href;
    },
    async close() {
      open = false;
      await running;
      await server.close();
    },
  };
}
