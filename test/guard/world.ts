import { execFileSync } from 'node:child_process';
import { test as base, vi } from 'vitest';
import { createNode } from './node.ts';
import { startYarn } from './yarn.ts';

/** A test that may ask for a `node`, and for a `yarn` that this node is set up to use. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  node: async ({}, use) => {
    const node = createNode();
    await use(node);
    node.remove();
  },
  yarn: async ({ node }, use) => {
    const yarn = await startYarn(node);
    await use(yarn);
    yarn.stop();
  },
});

export const until = (condition) => vi.waitUntil(condition, { timeout: 40_000, interval: 20 });

export function isRunning(pid) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', pid.trim()]).includes('Z');
  } catch {
    return false;
  }
}
