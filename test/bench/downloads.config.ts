import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/bench/downloads.ts'], expect: { poll: { timeout: 30_000 } } },
});
