import { execFileSync } from 'node:child_process';
import { linkSync, mkdirSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { put } from '../../../../test/support/sandbox.ts';

test('each part that is unfit is left out and named, and nothing is read through a link', async () => {
  const home = new InProcessHome();
  const secret = put(join(home.userHome, 'private/morning-brief-ready.txt'), 'A secret.');
  const hoursAgo = (hours) => (file) => {
    const then = new Date(Date.now() - hours * 3_600_000);
    utimesSync(put(file, 'Old news.'), then, then);
  };
  const agents = {
    good: (file) => put(file, '\uFEFFOne.\r\nTwo.\r\n'),
    none: () => {},
    blank: (file) => put(file, ' \r\n'),
    old: hoursAgo(3),
    ahead: hoursAgo(-1),
    huge: (file) => put(file, 'x'.repeat(16 * 1024 + 1)),
    soft: (file) => symlinkSync(secret, file),
    hard: (file) => linkSync(put(`${secret}.2`, 'A secret.'), file),
    pipe: (file) => execFileSync('mkfifo', [file]),
  };
  for (const [agent, make] of Object.entries(agents)) {
    const file = join(home.dir, 'agents', agent, 'cache/morning-brief-ready.txt');
    mkdirSync(dirname(file), { recursive: true });
    make(file);
  }
  symlinkSync(dirname(secret), join(home.write('agents/folder/SOUL.md', ''), '../cache'));
  home.configure({ morningBrief: { agents: [...Object.keys(agents), 'folder'] } });

  expect((await home.run('brief')).split('\n\n').slice(1)).toEqual([
    'Left out: none (missing), blank (empty), old (stale, 3 hours old), ahead (dated in the future), ' +
      'huge (over 16 KiB), soft (not a plain file), hard (not a plain file), pipe (not a plain file), ' +
      'folder (not a plain file).',
    '**good**',
    'One.\nTwo.',
  ]);
});
