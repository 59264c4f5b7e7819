// Run it with: node --test tests/*.ts
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';

function statusIn(workspace: string): string {
  const script = join(import.meta.dirname, '../scripts/heartbeat.ts');
  const env = { CLAW_WORKSPACE: workspace };
  return JSON.parse(execFileSync(process.execPath, [script], { env, encoding: 'utf8' })).status;
}

await test('a workspace that can be written is ok', () => assert.equal(statusIn(tmpdir()), 'ok'));
await test('a missing workspace is an error', () => assert.equal(statusIn('/no/such/folder'), 'error'));
