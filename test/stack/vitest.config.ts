import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/stack/*.stack.ts'],
    reporters: ['verbose'],
    testTimeout: 180_000,
    hookTimeout: 300_000,
  },
});
