/** `npm run build [-- TARGET…]` brings dist/ up to date. `--prune` also removes what is stale. */
import { parseArgs } from 'node:util';
import { prune } from './build/dist.ts';
import { build } from './build/targets.ts';

const { values, positionals } = parseArgs({
  options: { prune: { type: 'boolean' } },
  allowPositionals: true,
});

try {
  await build(...positionals);
  if (values.prune) prune();
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
