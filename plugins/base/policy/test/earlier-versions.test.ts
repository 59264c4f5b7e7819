import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startClaw } from '../../../../test/support/subagents.ts';

test('a standing file keeps its newest hundred versions, and costs no other file its own', async () => {
  const claw = await startClaw();
  const conversation = claw.history.open({ id: 'owner', agent: 'main', audience: 'private' });
  const turn = { conversation, inputs: [], origin: 'owner' };
  const call = { turn, rights: await claw.policy.rights(turn), exposed: false };
  for (const text of ['Tea', 'Coffee']) await claw.policy.write(call, 'skills/a.md.old', () => text);
  for (let edit = 0; edit <= 150; edit++) await claw.policy.write(call, 'skills/a.md', () => String(edit));

  const dir = join(claw.home, 'state/plugins/policy/versions/main/skills');
  const kept = readdirSync(dir).map((name) => readFileSync(join(dir, name), 'utf8'));
  expect(kept).toHaveLength(101);
  expect(kept).toEqual(expect.arrayContaining(['Tea', '149', '70']));
  expect(kept).not.toContain('0');
});
