import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/real/*.real.ts'],
    globalSetup: ['test/real/install.ts'],
    // Limits for a hung test. A model on one thread takes its time.
    testTimeout: 900_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 300_000, interval: 200 } },
    fileParallelism: false,
  },
});
