import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { homeWithModel } from '../../test/support/home.ts';
import { callTools, toolResults } from '../../test/support/script.ts';
import { startWire, WIRE_CODE, WIRE_MANIFEST } from '../../test/support/wire.ts';

const tool = (name) => ({
  contributes: { tools: { [name]: { description: 'A test tool', parameters: { type: 'object' } } } },
});
const answering = (name, text) => `export default (ctx) => ctx.add('tools', '${name}', () => '${text}');`;
const entry = async (home, name) =>
  (await home.json('plugin', 'list')).find((plugin) => plugin.name === name);

function tarballOf(dir) {
  const out = tempDir();
  cpSync(dir, join(out, 'package'), { recursive: true });
  execFileSync('tar', ['czf', 'plugin.tgz', 'package'], { cwd: out });
  return join(out, 'plugin.tgz');
}

test("a third party's channel and tool install from tarballs and carry a chat, beside two broken plugins", async () => {
  const { home, model } = await homeWithModel();
  const wire = await startWire();
  const throwing = { contributes: { daemons: { boom: {} } } };
  for (const dir of [
    home.plugin('wire', WIRE_MANIFEST, WIRE_CODE),
    home.plugin('@acme/dice', tool('dice'), answering('dice', 'four')),
    home.plugin('thrower', throwing, `export default () => { throw new Error('no luck'); };`),
  ]) {
    await home.run('plugin', 'install', tarballOf(dir), '--yes');
  }
  // As if it had been installed under an earlier claw.
  cpSync(home.plugin('dated', { api: '^0.9.0', ...tool('dated') }, ''), join(home.dir, 'plugins/dated'), {
    recursive: true,
  });

  await home.run('channel', 'add', 'wire', '--port', String(wire.port), '--owner', 'olga', '--yes');
  await home.gateway();
  model.script([['dice', {}]], (request) => `You rolled ${toolResults(request)[0]}.`);
  expect(await wire.person('olga').ask('Roll')).toBe('You rolled four.');

  expect(await entry(home, 'thrower')).toMatchObject({
    enabled: false,
    reason: 'it failed to start: no luck',
  });
  expect(await entry(home, 'dated')).toMatchObject({
    enabled: false,
    reason: expect.stringContaining('needs plugin API ^0.9.0'),
  });
  expect(await home.run('gateway', 'status')).toMatch(
    /dated is disabled[^]*thrower is disabled[^]*wire +receiving/,
  );
});

test('a plugin is imported only when it is first used', async () => {
  const { home, model } = await homeWithModel();
  const marker = join(home.userHome, 'imported');
  const noting = `process.getBuiltinModule('fs').writeFileSync(${JSON.stringify(marker)}, '');`;
  await home.install('dice', tool('dice'), noting + answering('dice', 'four'));
  await home.install('wire', WIRE_MANIFEST, noting + WIRE_CODE);

  for (const args of [['--help'], ['plugin', 'list'], ['ask', 'hi']]) await home.run(...args);
  await home.gateway();
  await home.run('ask', 'hi');
  expect(existsSync(marker)).toBe(false);
  expect(await callTools(home, model, ['dice', {}])).toEqual(['four']);
  expect(existsSync(marker)).toBe(true);
});

test('a running gateway follows install, replace, disable, enable and remove', async () => {
  const { home, model } = await homeWithModel();
  await home.gateway();
  const roll = async () => (await callTools(home, model, ['dice', {}]))[0];

  await home.install('dice', tool('dice'), answering('dice', 'four'));
  expect(await roll()).toBe('four');
  await home.install('dice', tool('dice'), answering('dice', 'six'));
  expect(await roll()).toBe('six');
  await home.run('plugin', 'disable', 'dice');
  expect(await roll()).toContain('There is no tool');
  await home.run('plugin', 'enable', 'dice');
  expect(await roll()).toBe('six');
  await home.run('plugin', 'remove', 'dice', '--yes');
  expect(await roll()).toContain('There is no tool');
  expect(await entry(home, 'dice')).toBeUndefined();
});

test('a missing library or a damaged package.json disables only its own plugin', async () => {
  const { home, model } = await homeWithModel();
  await home.install('dice', tool('dice'), answering('dice', 'four'));
  await home.install('needy', tool('needy'), `import 'not-installed';`);
  home.write('plugins/damaged/package.json', '{ "name": ');

  expect(await callTools(home, model, ['needy', {}], ['dice', {}])).toEqual([
    expect.stringContaining('not-installed'),
    'four',
  ]);
  expect((await entry(home, 'damaged')).reason).toContain('not valid JSON');
});

test('without the policy no tool runs at all', async () => {
  const { home, model } = await homeWithModel({ plugins: { policy: { enabled: false } } });
  expect((await home.try('ask', 'hi')).stderr).toContain('it needs the policy service');
  expect(model.requests).toEqual([]);
});
