import { execFileSync } from 'node:child_process';
import { appendFileSync, chmodSync, globSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { shellQuote } from '@claw/core/lib';
import { describe, expect, test } from 'vitest';
import { CLAW, homeWithModel } from './support/home.ts';
import { InProcessHome } from './support/in-process.ts';
import { homeWithTelegram } from './support/telegram.ts';

describe('claw doctor', () => {
  test('is quiet when all is well, and gives one fix for each real problem', async () => {
    const { home, telegram, ann, admit } = await homeWithTelegram({ sandbox: 'ask' });
    chmodSync(home.dir, 0o700);
    await admit(ann, '--owner');
    const gateway = await home.gateway();
    expect(await home.try('doctor')).toEqual({ code: 0, stdout: 'All is well.\n', stderr: '' });

    chmodSync(home.write('secrets.env', ''), 0o644);
    const parameters = { retry_after: 600 };
    telegram.failNext('sendMessage', { code: 429, description: 'Too Many Requests', parameters });
    ann.say('Hello');
    await expect.poll(() => gateway.stderr).toContain('is tried again');
    using db = new DatabaseSync(join(home.dir, 'state/claw.sqlite'), { timeout: 5000 });
    db.exec('UPDATE outbox_outputs SET posted_at = 0');
    expect(await home.run('ask', '/doctor')).toMatch(
      /2 problems[^]*chmod 600 \S+secrets.env[^]*1 message could not yet be sent on telegram/,
    );

    gateway.process.kill('SIGKILL');
    await gateway.done;
    await home.install('fussy', { contributes: { checks: { fussy: {} } } }, 'throw new Error("Oops");');
    delete home.env.TELEGRAM_BOT_TOKEN;
    home.configure({ gateway: { bind: '0.0.0.0' }, timeZoen: 'UTC' });
    const { code, stdout } = await home.try('doctor', '--json');
    expect(code).toBe(1);
    expect(JSON.parse(stdout).map(({ problem, fix }) => `${problem} ${fix}`)).toEqual([
      expect.stringMatching(/"timeZoen" is not a setting.*"timeZone"/),
      expect.stringMatching(/fussy is disabled.*Oops.*claw plugin remove fussy/),
      expect.stringContaining('chmod 600'),
      expect.stringContaining('claw secret set TELEGRAM_BOT_TOKEN'),
      expect.stringMatching(/nobody is answered on telegram.*claw gateway start/),
      expect.stringMatching(/without TLS.*claw config unset gateway.bind/),
      expect.stringMatching(/could not yet be sent.*claw gateway start/),
    ]);
  });

  test('names a linked plugin whose folder is gone, and is quiet after its fix', async () => {
    const { home } = await homeWithModel({ sandbox: 'ask' }, {}, InProcessHome);
    chmodSync(home.dir, 0o700);
    const folder = home.plugin('mine', {}, 'export default () => {};');
    await home.run('plugin', 'install', '--link', folder, '--yes');
    rmSync(folder, { recursive: true });
    expect((await home.try('doctor')).stdout).toMatch(
      /mine is disabled: its folder is gone[^]*plugin remove mine/,
    );
    await home.run('plugin', 'remove', 'mine', '--yes');
    expect(await home.run('doctor')).toBe('All is well.');
  });
});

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
