import { execFileSync, spawn } from 'node:child_process';
import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import { tempDir } from '@claw/core/testing';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { folderOf } from '../../../../registry/server/test/programs.ts';
import { startDisplay } from '../../../../test/support/display.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { startWebClaw } from '../../../../test/support/internet.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

const PROGRAMS = ['Xvfb', 'xterm', 'xdotool', 'import'];
beforeEach(({ skip }) =>
  skip(!PROGRAMS.every((name) => folderOf(name)) && !process.env.CI, `needs ${PROGRAMS.join(', ')}`),
);

const startDesktop = (desktop, config = {}) =>
  startWebClaw({
    plugins: [bundledPlugin('tool-desktop')],
    config: { desktop: { enabled: true, ...desktop }, ...config },
  });

test('the agent clicks a real window on a large screen and types into it, after one question in the turn', async () => {
  const [display, typed] = [await startDisplay('2560x1600'), join(tempDir(), 'typed')];
  const env = { PATH: process.env.PATH, DISPLAY: display, LC_ALL: 'C.UTF-8' };
  const xterm = spawn('xterm', ['-geometry', '40x10+2000+1200', '-e', 'sh', '-c', 'cat > "$0"', typed], {
    env,
  });
  onTestFinished(() => void xterm.kill());
  execFileSync('xdotool', ['search', '--sync', '--onlyvisible', '--class', 'xterm'], { env });
  const claw = await startDesktop({ display });

  claw.answers.push('Yes');
  const actions = [
    { action: 'click', x: 1020, y: 620 },
    { action: 'type', text: '--help $(id) "quoted"!' },
    { action: 'key', text: 'backspace' },
    { action: 'type', text: '\nsecond\n' },
  ];
  claw.parent.script(
    actions.map((args) => ['desktop', args]),
    'Done.',
  );
  await claw.ask('Type it.');
  await expect.poll(() => readText(typed)).toBe('--help $(id) "quoted"\nsecond\n');
  const { images, untrusted } = claw.parent.requests.at(-1).messages.at(-1);
  expect(String(execFileSync('identify', ['-format', '%m %wx%h', images[0].path]))).toBe('JPEG 1280x800');
  expect(untrusted).toBe(true);
  expect(claw.questions).toEqual([expect.stringContaining('outside the sandbox')]);

  const next = await claw.use('desktop', { action: 'screenshot' });
  expect(next).toMatchObject({ text: expect.stringContaining('The owner said no'), images: undefined });
});

test('bad actions are named, and no shared conversation or outside system gets the desktop', async () => {
  const tools = { sharedTools: ['desktop'], externalTools: ['desktop'] };
  const claw = await startDesktop({ display: await startDisplay('320x200'), ask: 'never' }, tools);
  const result = async (args, input) => (await claw.use('desktop', args, input)).text;

  expect(await result({ action: 'click', x: 1 })).toBe('"click" needs y.');
  expect(await result({ action: 'move', x: 320, y: 0 })).toContain('off the screen');
  expect(await result({ action: 'key', text: 'a exec id' })).toContain('is not a key');
  expect(await result({ action: 'key', text: 'Enterr' })).toContain('no key named "Enterr"');
  for (const input of [{ conversation: 'group', audience: 'shared' }, { origin: 'external' }]) {
    expect(await result({ action: 'screenshot' }, input)).toContain(
      "only in the owner's private conversation",
    );
  }
  expect(claw.questions).toEqual([]);

  expect(await result({ action: 'type', text: '4242 4242 4242 4242' })).toContain('The owner said no');
  expect(await result({ action: 'type', text: '4242 4242 4242 4241' })).toContain('The screen is');
  expect(claw.questions).toEqual([expect.stringMatching(/^(?![^]*4242 )[^]*type a card number/)]);
});

test('the model hears of the desktop only while it is enabled', async () => {
  const { home, model } = await homeWithModel({}, undefined, InProcessHome);
  async function isNamed() {
    model.script('Hello.');
    await home.run('ask', '/new');
    await home.run('ask', 'hi');
    return JSON.stringify(model.requests.at(-1)).includes('desktop');
  }
  expect(await isNamed()).toBe(false);
  expect((await home.try('desktop', 'enable', '--yes')).stderr).toContain('has no X display');

  const enable = ['desktop', 'enable', '--display', await startDisplay('320x200')];
  expect(await home.try(...enable)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('outside the sandbox'),
  });
  await home.run(...enable, '--yes');
  expect(await isNamed()).toBe(true);
  await home.run('desktop', 'disable');
  expect(await isNamed()).toBe(false);
});
