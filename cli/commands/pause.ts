import { EXIT, type ExitCode } from '../exit.ts';
import type { Options } from '../options.ts';
import { withClient } from '../target.ts';
import { stdout } from '../terminal/screen.ts';

const act =
  (action: 'pause' | 'unpause') =>
  (job: string, options: Options): Promise<ExitCode> =>
    withClient(options, 'look', async (client) => {
      const { summary } = await client.preview({ action, job });
      await client[action](job);
      stdout.print([summary]);
      return EXIT.ok;
    });

export const pause = act('pause');
export const unpause = act('unpause');
