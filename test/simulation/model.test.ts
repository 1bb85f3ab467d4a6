import { it } from 'vitest';
import { playInLockstep } from './lockstep.ts';
import { times } from './random-pipeline.ts';

const seeds = times(Number(process.env.MODEL_SEEDS ?? 10), (index) => index + 1);

it.each(seeds)('shares, fails and cancels as the model does: seed %i', async (seed) => {
  const story: string[] = [];
  await playInLockstep(seed, story).catch((error) => {
    throw new Error(`The engine and the model part after:\n${story.join('\n')}`, { cause: error });
  });
});
