import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderOf } from '../../../../registry/server/test/programs.ts';
import { listen } from '../../../../test/fakes/listen.ts';
import { startDisplay } from '../../../../test/support/display.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { resolveTestNames } from '../../../../test/support/internet.ts';
import { holdReply, toolResults } from '../../../../test/support/script.ts';
import { parseCookies } from '../src/cookies.ts';
import { html, needsChromium, processesWith, startShop } from './support.ts';

needsChromium();

const JAR = 'state/plugins/tool-browser/secret/main/session-cookies.v1.json';

test('imported cookies sign the agent in, and its browser dies with claw', async () => {
  const shop = await startShop();
  const { home, model } = await homeWithModel({}, undefined, InProcessHome);
  const lines = [
    '\uFEFF# Netscape HTTP Cookie File',
    '',
    '#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\tann',
    '127.0.0.1\tFALSE\t/\tFALSE\t0\t__Host-bad\t1',
    '127.0.0.1\tFALSE\t/\tFALSE\t1\told\t1',
    '.bank.test\tTRUE\t/\tTRUE\t0\tother\t1',
  ];
  const file = home.write('../cookies.txt', lines.join('\r\n'));
  const { stdout, stderr } = await home.try('browser', 'login', shop.url, '--cookies', file);
  expect(stdout).toContain('Imported 1 cookie of 127.0.0.1.');
  expect(stderr).toContain('refused the cookie __Host-bad');

  await home.run('grant', 'add', '--host', shop.url);
  model.script([['browser', { action: 'open', url: shop.url }]]);
  const { reached } = holdReply(model);
  const asking = home.start(['ask', 'Am I signed in?']);
  await reached;
  expect(toolResults(model.requests.at(-1))[0]).toContain('Hello, Ann');
  expect(shop.requests[0].headers.get('cookie')).toBe('sid=ann');

  expect(processesWith(home.dir)).not.toEqual([]);
  asking.process.kill('SIGKILL');
  await expect.poll(() => processesWith(home.dir)).toEqual([]);

  const jar = join(home.dir, JAR);
  expect(readText(jar)).toContain('"sid"');
  model.script('Done.');
  await home.run('browser', 'logout', '--yes');
  expect(existsSync(jar)).toBe(false);
});

test('a sign-in by hand is kept when the owner closes the window', async ({ skip }) => {
  skip(!(folderOf('Xvfb') && folderOf('xdotool')) && !process.env.CI, 'needs Xvfb and xdotool');
  resolveTestNames();
  const site = await listen(() => html('Welcome', { 'set-cookie': 'sid=ann' }));
  const home = new InProcessHome();
  home.env.DISPLAY = await startDisplay('800x600');
  const jar = () => readText(join(home.dir, JAR)) ?? '';

  const login = home.run('browser', 'login', site.url);
  await expect.poll(jar).toContain('"sid"');
  execFileSync('xdotool', 'mousemove 200 300 click 1 key ctrl+w'.split(' '), { env: home.env });
  expect(await login).toBe("Saved in main's browser.");
  expect(jar()).toContain('"sid"');
});

test('mistakes in the set-up name their fix', async () => {
  const home = new InProcessHome();
  const failure = async (...args) => (await home.try('browser', 'login', ...args)).stderr;
  expect(await failure()).toContain('claw browser login --cookies FILE');
  expect(await failure('--cookies', 'none.txt')).toContain('There is no such file');
  expect(await failure('--cookies', home.write('a.txt', '# c\nsid=ann'))).toContain('Line 2 is not a cookie');
  expect(await failure('--cookies', home.write('a.json', '[{"name":"a"}]'))).toContain('Entry 1 lacks');

  const file = home.write('b.json', '[{"name":"a","value":"b","domain":"shop.test"}]');
  expect(await failure('other.test', '--cookies', file)).toContain('no cookies of other.test');
  home.configure({ browser: { path: '~/chrome' } });
  expect(await failure('--cookies', file)).toContain('browser.path is ~/chrome, which is not a program');
  expect((await home.try('doctor')).stdout).toContain('claw config set browser.path PROGRAM');
  home.configure({ browser: { proxyEnv: 'PROXY' } });
  expect(await failure('--cookies', file)).toContain('claw secret set PROXY');
});

test("every exporter's file gives the same cookie", () => {
  const cookies = fc.record({
    name: fc.stringMatching(/^[\w-]{1,8}$/),
    value: fc.stringMatching(/^([!-:<-~]( ?[!-:<-~]){0,8})?$/),
    domain: fc.constantFrom('shop.test', '.shop.test'),
    path: fc.constantFrom('/', '/cart'),
    expires: fc.constantFrom(-1, 2_000_000_000),
    httpOnly: fc.boolean(),
    secure: fc.boolean(),
  });
  const property = fc.property(cookies, (cookie) => {
    const { expires, ...rest } = cookie;
    const [session, hostOnly] = [expires === -1, !cookie.domain.startsWith('.')];
    const flag = (value) => String(value).toUpperCase();
    const fields = [cookie.domain, flag(!hostOnly), cookie.path, flag(cookie.secure), session ? 0 : expires];
    const line = (cookie.httpOnly ? '#HttpOnly_' : '') + [...fields, cookie.name, cookie.value].join('\t');
    const editor = { ...rest, domain: 'shop.test', hostOnly, session, sameSite: 'unspecified' };
    const exports = [
      line,
      line.replaceAll('\t', '    '),
      JSON.stringify({ cookies: [cookie], origins: [] }),
      JSON.stringify([{ ...editor, expirationDate: session ? undefined : expires }]),
      JSON.stringify([{ ...rest, expiry: session ? null : expires * 1000 }]),
    ];
    for (const text of exports) expect(parseCookies(text)).toEqual([{ ...cookie }]);
  });
  fc.assert(property, { seed: 1 });
});
