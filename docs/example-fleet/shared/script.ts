// What every TypeScript script of the fleet needs.
import { spawnSync } from 'node:child_process';
import { mkdirSync, realpathSync, renameSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';

const workspace = realpathSync(process.env.CLAW_WORKSPACE ?? '.');

/** A path in the workspace. The agent can put links there, so one that leads out is refused. */
export function own(name: string): string {
  const path = realpathSync(join(workspace, name));
  if (!path.startsWith(workspace + sep)) throw new Error(`${name} leads out of the workspace`);
  return path;
}

/** Puts this agent's part of the morning brief in place, whole or not at all. */
export function writeBrief(text: string): void {
  mkdirSync(join(workspace, 'cache'), { recursive: true });
  const draft = join(own('cache'), crypto.randomUUID());
  writeFileSync(draft, text, { flag: 'wx' });
  renameSync(draft, join(own('cache'), 'morning-brief-ready.txt'));
}

/** Asks the agent's model about `input`. The answer fits the JSON Schema. */
export function infer<Answer>(question: string, input: string, schema: object): Answer {
  const args = ['infer', question, '--file', 'USER.md', '--schema', JSON.stringify(schema)];
  const run = spawnSync('claw', args, { input, encoding: 'utf8' });
  if (!run.stdout) throw run.error ?? new Error(run.stderr);
  const { status, data, error } = JSON.parse(run.stdout);
  if (status !== 'ok') throw new Error(error);
  return data;
}

/** Prints the result of `work` as the script contract asks, even when it fails. */
export function main(work: () => object): void {
  try {
    console.log(JSON.stringify({ status: 'ok', ...work() }));
  } catch (error) {
    console.log(JSON.stringify({ status: 'error', error: String(error) }));
  }
}
