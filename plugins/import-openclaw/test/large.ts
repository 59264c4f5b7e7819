// node plugins/import-openclaw/test/large.ts [MESSAGES]
// Times the import of a home with 100,000 messages in 500 sessions, and 1,000 daily notes.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launcher, timed } from '../../../test/bench/processes.ts';
import { ANN, answer, eventsOf, from, livedIn } from './openclaw.ts';

const home = mkdtempSync(join(tmpdir(), 'claw-large-import-'));
const openclaw = livedIn(home);
const sessions = Array.from({ length: Number(process.argv[2] ?? 100_000) / 200 }, (_, n) => `session-${n}`);
const messages = Array.from({ length: 200 }, (_, n) =>
  n % 2 ? answer('The wind backs to the west. '.repeat(25)) : from(ANN, 'What does the wind do? '.repeat(5)),
);
openclaw.insert(
  'main',
  'session_windows',
  sessions.map((id) => [id, 'agent:main:main', 1]),
);
openclaw.insert(
  'main',
  'transcript_events',
  sessions.flatMap((id) => eventsOf(id, messages).map((json, seq) => [id, seq, json, null, 1])),
);
for (let day = 0; day < 1000; day++)
  openclaw.write(`workspace/memory/day-${day}.md`, `- Day ${day}.\n`.repeat(100));

const { run } = launcher(join(import.meta.dirname, '../../../cli/bin/claw.js'), home, {});
for (const [name, flag] of [
  ['Dry run', '--dry-run'],
  ['Import', '--yes'],
  ['Second run', '--yes'],
])
  console.log(`${name}: ${((await timed(() => run('import', 'openclaw', flag))) / 1000).toFixed(1)} s`);
rmSync(home, { recursive: true });
