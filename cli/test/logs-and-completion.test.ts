import { execFileSync } from 'node:child_process';
import { appendFileSync, globSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '@claw/core/lib';
import { expect, test } from 'vitest';
import { CLAW, homeWithModel } from '../../test/support/home.ts';
import { InProcessHome } from '../../test/support/in-process.ts';

test('the log is JSON lines with secrets masked, is rotated, and is read across its files', async () => {
  const { home } = await homeWithModel({}, {}, InProcessHome);
  home.write('secrets.env', 'KEY=log-marker-123');
  const cli = { noisy: { description: 'x', example: 'x', arguments: '<text>', local: true } };
  await home.install(
    'noisy',
    { contributes: { cli } },
    `export default (ctx) => ctx.add('cli', 'noisy', ({ args }) => ctx.log.warn(args[0]));`,
  );

  const log = join(home.dir, 'state/claw.log');
  for (const round of [1, 2, 3, 4, 5]) {
    await home.run('noisy', `${round}: log-marker-123\n\u001B[2Jforged`);
    appendFileSync(log, `{"half a line${'x'.repeat(5.5 * 2 ** 20)}\n`);
  }
  expect(globSync(`${log}*`)).toHaveLength(4);
  expect(await home.run('gateway', 'logs', '--lines', '2')).toMatch(
    /^\S+ warn noisy: 4: \[secret KEY\]\n {2}\[2Jforged\n\S+ warn noisy: 5:/,
  );
  expect(await home.json('gateway', 'logs', '--lines', '1')).toMatchObject({
    v: 1,
    level: 'warn',
    plugin: 'noisy',
  });
  expect(await home.run('gateway', 'logs', '--level', 'error')).toBe('');
});

test('bash completes commands, subcommands and flags', async () => {
  const home = new InProcessHome();
  const script = `claw() { ${shellQuote(process.execPath, CLAW)} "$@"; }
    ${await home.run('completion', 'bash')}
    try() { COMP_WORDS=(claw "$@"); COMP_CWORD=$#; _claw; echo "\${COMPREPLY[*]}"; }
    try gatew; try gateway st; try channel add telegram --to; try restore ''`;
  expect(execFileSync('bash', ['-c', script], { env: home.env, encoding: 'utf8' })).toBe(
    'gateway\nstart status stop\n--token-env\n\n',
  );
  expect((await home.try('completion', 'csh')).stderr).toContain('bash, zsh, fish');
});
