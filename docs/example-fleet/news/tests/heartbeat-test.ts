// Run it with: node --test tests/*.ts
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';

await test('having no headlines is degraded', () => {
  using workspace = mkdtempDisposableSync(join(tmpdir(), 'news-'));
  writeFileSync(join(workspace.path, 'headlines.json'), '[]');
  const script = join(import.meta.dirname, '../scripts/heartbeat.ts');
  const env = { CLAW_WORKSPACE: workspace.path };
  const printed = execFileSync(process.execPath, [script], { env, encoding: 'utf8' });
  assert.equal(JSON.parse(printed).status, 'degraded');
});
