import type { History } from '../history.ts';
import * as say from './wording.ts';

export function* poolCapsLiveSteps({ steps, blueprint }: History) {
  for (const [pool, size] of Object.entries(blueprint.pools)) {
    const pooled = steps.filter(({ stage, isCleanup }) => stage.pool === pool && !isCleanup);
    for (const { createdAt: at } of pooled) {
      const live = pooled.filter(({ createdAt, endedAt }) => createdAt <= at && at < endedAt);
      if (live.length > size) {
        yield `At ${say.clock(at)} a pool of ${size} held ${live.map(say.step).join(', ')}`;
      }
    }
  }
}
