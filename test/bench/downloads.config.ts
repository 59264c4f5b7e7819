import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/bench/downloads.ts'], hookTimeout: 120_000, expect: { poll: { timeout: 30_000 } } },
});
