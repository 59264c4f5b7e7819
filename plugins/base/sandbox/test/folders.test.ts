import { existsSync, globSync, mkdirSync, readdirSync, readFileSync, symlinkSync, utimesSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { DAY_MS } from '@claw/core/lib';
import { needsSandbox, put, startShell } from '../../../../test/support/sandbox.ts';
import { guessPathNeeds } from '../src/path-needs.ts';
import { ScratchSpace } from '../src/scratch.ts';

describe('a command line', () => {
  const beyond = (command, write?) =>
    guessPathNeeds(command, '/work', write)
      .filter(({ path }) => !/^\/(work|dev)\b/.test(path))
      .map(({ path, to }) => `${to} ${path.replace(homedir(), '~')}`);

  test.for([
    ['ls -la ~/Downloads 2>/dev/null | head', ['read ~/Downloads']],
    ['du -sh "$HOME/My Files"/*.pdf', ['read ~/My Files']],
    ['cp ~/A/x ~/B/', ['read ~/A/x', 'write ~/B']],
    ['sort a > ~/B/out', ['write ~/B/out']],
    ['cd ~/A && rm old', ['read ~/A', 'write ~/A/old']],
    ['cd ~/A; npm test', ['read ~/A', 'work ~/A']],
    ['cd ~/A && pdfinfo a.pdf | tac | less', ['read ~/A']],
    ['git -C ~/A log', ['read ~/A']],
    ['python3 chart.py --input=$HOME/A/a.csv', ['use ~/A/a.csv']],
    ['find ~/A -name "*.tmp" -delete', ['write ~/A']],
    ['find ~/A | xargs -n1 rm', ['write ~/A']],
    ['for f in ~/A/*; do mv "$f" old; done', ['write ~/A']],
    ['echo ~/A # ls ~/B\ncat > notes <<EOF\nrm ~/C\nEOF\ngit show HEAD~', []],
  ])('%s needs %j', ([command, needs]) => expect(beyond(command)).toEqual(needs));

  test('is read to its end, whatever it holds', () => {
    const unit = fc.constantFrom(...' \'"\\$()<>|;&#*~/\n`'.split(''), 'cd', 'rm', 'a', '<<A', 'A');
    const property = fc.property(fc.string({ unit, maxLength: 30 }), (command) =>
      guessPathNeeds(command, '/work').every(({ path }) => path.startsWith('/')),
    );
    fc.assert(property, { seed: 15, numRuns: 2000 });
  });
});

describe("the owner's folders", () => {
  needsSandbox();

  async function start() {
    const claw = await startShell();
    const at = (path) => join(claw.userHome, path);
    put(at('Downloads/a.pdf'), 'paper');
    return { ...claw, at, asked: () => claw.questions.splice(0).map(({ text }) => text) };
  }

  test('looking asks only to read, once for the task, and changing asks to change', async () => {
    const claw = await start();
    expect(await claw.shell('ls ~/Downloads')).toMatch(/said no.*read files in .*Downloads/);
    claw.asked();

    claw.answer('Yes');
    const commands = ['ls ~/Downloads', 'cat ~/Down*/a.pdf', `bash -c 'rm ~/Downloads/a.pdf'`];
    claw.parent.script(...commands.map((command) => [['shell', { command }]]), ({ messages }) =>
      messages.flatMap(({ role, text }) => (role === 'tool' ? text : [])).join('\n'),
    );
    expect(await claw.ask('Go.')).toMatch(/a\.pdf\npaper\n.*Read-only.*`write: true`/s);
    expect(claw.asked()).toEqual([expect.stringContaining(`read files in ${claw.at('Downloads')}`)]);

    claw.answer('Always', 'Yes', 'Yes');
    expect(await claw.shell('ls', { cwd: '~/Downloads' })).toBe('a.pdf');
    expect(claw.policy.grants('main')).toEqual([{ kind: 'read', value: claw.at('Downloads') }]);
    await claw.shell('mkdir -p ~/Downloads/old && mv ~/Downloads/*.pdf ~/Downloads/old');
    await claw.shell(`bash -c 'touch new'`, { cwd: '~/Downloads', write: true });
    expect(globSync('**/*', { cwd: claw.at('Downloads') }).toSorted()).toEqual(['new', 'old', 'old/a.pdf']);
    expect(claw.asked().map((text) => /(\w+) files in/.exec(text)[1])).toEqual(['read', 'change', 'change']);
  });

  test('where nobody may be asked, a path is said to be not granted, whether or not it exists', async () => {
    const claw = await start();
    const limited = { limits: { hosts: [] } };
    for (const path of ['~/Downloads', '~/Absent']) {
      expect(await claw.shell(`ls ${path}`, {}, limited)).toMatch(/is not granted.*cannot be asked/);
      expect(await claw.call('list', { path }, limited)).toMatch(/is not granted.*cannot be asked/);
    }
    expect(await claw.shell('touch ~/Downloads/new', {}, limited)).toMatch(/is not granted.*cannot be asked/);
    expect(await claw.shell('ls absent /usr/absent', {}, limited)).not.toContain('granted');
    expect(claw.asked()).toEqual([]);
  });

  test('the home folder and its dot-folders are never asked for by name, and the model hears why they differ', async () => {
    const claw = await start();
    put(claw.at('.ssh/key'), 'marker');
    expect(await claw.shell('ls ~')).toContain('stand-in for the home folder');
    expect(await claw.shell('cat ~/.ssh/key')).toMatch(/No such file.*stand-in/s);
    expect(
      await claw.shell('mkdir -p ~/.newtool/cache && echo kept > ~/.newtool/a && cat ~/.newtool/a'),
    ).toBe('kept');
    expect(
      await claw.shell('ls ~/Downloads', {}, { conversation: 'guest', audience: 'shared' }),
    ).not.toContain('a.pdf');
    expect(claw.asked()).toEqual([]);

    symlinkSync(claw.at('Downloads'), claw.at('Link'));
    claw.answer('Yes');
    expect(await claw.shell('ls ~/Link')).toContain(`leads to ${claw.at('Downloads')}`);
  });

  test('a move to a folder that is not there fails before the original goes, or reaches the real one', async () => {
    const claw = await start();
    claw.grant('folder', claw.at('Downloads'));
    const move = 'mkdir -p ~/Archive && mv ~/Downloads/a.pdf ~/Archive/';
    for (const command of [
      move,
      'mv ~/Downloads/a.pdf ~',
      'mv ~/Downloads/a.pdf ~/.cache',
      'cd && mkdir Old && mv Downloads/a.pdf Old',
      'tar -cf $HOME/all.tar --remove-files -C ~/Downloads a.pdf',
    ]) {
      expect(await claw.shell(command)).toMatch(/Read-only.*To ask the owner for a real folder/s);
      expect(readdirSync(claw.at('Downloads'))).toEqual(['a.pdf']);
    }
    claw.answer('Yes');
    await claw.shell(move);
    expect(readFileSync(claw.at('Archive/a.pdf'), 'utf8')).toBe('paper');
  });
});

describe('pruning', () => {
  function age(scratch, days) {
    const then = new Date(Date.now() - days * DAY_MS);
    utimesSync(dirname(scratch.tmp), then, then);
  }

  test("keeps what may be the owner's, in a folder that lasts", async () => {
    const space = new ScratchSpace(tempDir());
    const [old, fresh] = [space.of('old'), space.of('fresh')];
    const moved = (path) => utimesSync(put(path, 'x'), new Date(2020, 1), new Date(2020, 1));
    for (const path of ['tmp/a.pdf', 'home/.hidden/b.pdf', 'home/.npm/c', 'tmp/app/node_modules/d'])
      moved(join(old.tmp, '..', path));
    for (const path of ['home/Archive/e.zip', 'home/.tool/f', 'tmp/g.log'])
      put(join(old.tmp, '..', path), 'x');
    mkdirSync(join(fresh.tmp, 'work'));
    age(old, 8);

    const [kept] = await space.sweep();
    expect(globSync('{*,*/.*}/**/*.*', { cwd: kept }).toSorted()).toEqual([
      'home/.hidden/b.pdf',
      'home/Archive/e.zip',
      'tmp/a.pdf',
    ]);
    expect([existsSync(old.tmp), readdirSync(fresh.tmp)]).toEqual([false, ['work']]);
  });

  test('removes nothing for a clock that is a year ahead, then or afterwards', async () => {
    const space = new ScratchSpace(tempDir());
    const scratch = space.of('one');
    age(scratch, 1);
    onTestFinished(() => vi.useRealTimers());
    vi.setSystemTime(Date.now() + 365 * DAY_MS);
    await space.sweep();
    space.of('two');
    vi.useRealTimers();
    await space.sweep();
    expect(existsSync(scratch.tmp)).toBe(true);
  });
});
