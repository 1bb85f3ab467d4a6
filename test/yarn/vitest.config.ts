import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/yarn/*.trial.ts'],
    testTimeout: 600_000,
    hookTimeout: 900_000,
    reporters: 'verbose',
  },
});
