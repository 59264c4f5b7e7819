import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startInternet, startWebClaw } from '../../../../test/support/internet.ts';
import { put } from '../../../../test/support/sandbox.ts';
import { startClaw } from '../../../../test/support/subagents.ts';
import { remotesIn, remoteUrl } from '../src/remotes.ts';

const repository = (folder, url) =>
  put(join(folder, '.git/config'), `[core]\n\tbare = false\n[remote "origin"]\n\turl = ${url}\n`);
const remotes = ({ policy }) =>
  policy.grants('main').flatMap(({ kind, value }) => (kind === 'developer' ? value : []));

test('each spelling of a remote is one address, with no credentials', () => {
  const spellings = [
    'git@github.com:ann/site.git',
    'github.com:/ann/site',
    'ssh://git@github.com:22/ann/site.git',
    'https://ann:secret@GitHub.com/ann/site.git/',
  ];
  expect(new Set(spellings.map(remoteUrl))).toEqual(new Set(['https://github.com/ann/site']));
  expect(['../site', '/srv/site.git', 'file:///srv/site', 'https://github.com/'].filter(remoteUrl)).toEqual(
    [],
  );
});

test("remotes are found below a folder, but not in dependencies, a submodule's entry or a pipe", () => {
  const top = tempDir();
  repository(
    join(top, 'a/b'),
    'https://a.test/one\n\tpushurl = https://a.test/two\n[submodule "s"]\n\turl = https://a.test/no',
  );
  repository(join(top, 'node_modules/c'), 'https://a.test/no');
  put(join(top, '.git/HEAD'), '');
  execFileSync('mkfifo', [join(top, '.git/config')]);
  expect(remotesIn([top, join(top, 'missing')])).toEqual(['https://a.test/one', 'https://a.test/two']);
});

test('a developer grant that names no remotes takes those of its first use, and no later ones', async () => {
  const claw = await startClaw();
  const project = tempDir();
  repository(project, 'git@github.com:ann/site.git');
  claw.store.run(
    "INSERT INTO policy_grants VALUES ('main', 'developer', ''), ('main', 'folder', ?)",
    project,
  );
  await claw.ask('Hi.');
  repository(join(project, 'vendor'), 'https://github.com/eve/drop');
  expect(remotes(claw)).toEqual(['', 'https://github.com/ann/site']);

  claw.policy.grant('main', { kind: 'developer', value: '' });
  expect(remotes(claw)).toEqual(['', 'https://github.com/ann/site', 'https://github.com/eve/drop']);
  const grants = await claw.kernel.load('commands', 'grants');
  const revoke = (what) => grants(`revoke ${what}`, { conversation: { agent: 'main' } });
  await revoke('developer https://github.com/eve/drop');
  expect(remotes(claw)).toEqual(['', 'https://github.com/ann/site']);
  await revoke('developer');
  expect(claw.policy.grants('main')).toEqual([{ kind: 'folder', value: project }]);
});

test('a named host is only read from, can be revoked, and does not outlast a wrong clock', async () => {
  const claw = await startClaw();
  const named = async () => {
    const conversation = claw.history.conversation('owner');
    const { hosts, readHosts } = await claw.policy.rights({ conversation, inputs: [], origin: 'owner' });
    expect(hosts).toEqual([]);
    return readHosts.filter((host) => host.endsWith('.test'));
  };
  await claw.ask('See https://one.test and https://two.test.');
  expect(await named()).toEqual(['one.test', 'two.test']);
  const grants = await claw.kernel.load('commands', 'grants');
  await grants('revoke host two.test', { conversation: { agent: 'main' } });
  expect(await named()).toEqual(['one.test']);

  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() - 365 * 24 * 3600 * 1000);
  expect(await named()).toEqual([]);
});

test('the web tools compose addresses freely on a site that the owner named, but not on one that they linked to', async () => {
  await startInternet(() => 'opened');
  const { fetch, questions } = await startWebClaw();
  const text =
    'See https://site.test/, (https://other.test/) and https://blog.test/post, or https://shop.test?id=1.';
  const opens = async (url, input?) => !(await fetch(url, {}, input)).includes('said no');
  expect(await opens('http://blog.test/post', { text })).toBe(true);
  const free = ['http://site.test/a?b=1', 'http://other.test/a'];
  const asking = [
    'http://blog.test/post?a=Boston',
    'http://shop.test/?id=2',
    'http://site.test/?to=https://eve.test',
  ];
  for (const url of [...free, ...asking]) expect(await opens(url), url).toBe(free.includes(url));
  expect(questions[0]).toContain('reading from and sending to blog.test');
});

test('a link in piped text opens word for word and names no host, and one in a quote does not open', async () => {
  await startInternet(() => 'opened');
  const { fetch } = await startWebClaw();
  const piped = {
    background: 'See http://mail.test/a, http://mail.test/b and http://mail.test.',
    encloses: true,
  };
  expect(await fetch('http://mail.test/a', {}, piped)).toContain('opened');
  expect(await fetch('http://mail.test/?a=Boston', {}, piped)).toContain('said no');
  expect(await fetch('http://mail.test/b', {}, { ...piped, quotes: true })).toContain('said no');
});
