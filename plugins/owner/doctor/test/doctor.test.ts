import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { describe, expect, test } from 'vitest';
import { homeWithModel } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { homeWithTelegram } from '../../../../test/support/telegram.ts';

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
