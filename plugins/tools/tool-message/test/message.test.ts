import { notSent } from '@claw/core/lib';
import { describe, expect, test } from 'vitest';
import { allText, startGateway } from '../../../../test/support/automation.ts';

describe('the message tool', () => {
  test("it reaches the owner on one of this agent's channels, with a receipt, and nobody else", async () => {
    const routes = [{ channel: 'app-other', agent: 'other' }];
    const claw = await startGateway({
      role: 'gateway',
      config: { routes, channels: { app: {}, 'app-work': {}, 'app-other': {} } },
    });
    for (const on of ['app-work', 'app-other']) {
      await claw.cli('pair add', [on, 'ann'], { owner: true });
      await claw.ask('/status', { on });
    }
    expect(await claw.call('message', { action: 'channels' })).toBe('{"channels":["app","app-work"]}');
    for (const args of [
      {},
      { channel: 'app-other' },
      { channel: 'app', to: 'bo' },
      { channel: 'app', text: ' ' },
    ])
      expect(await claw.call('message', { text: 'Psst', ...args })).not.toContain('message_id');

    const send = { channel: 'app-work', text: 'Psst' };
    claw.script([['message', send]]);
    expect(JSON.parse(await claw.call('message', send))).toMatchObject({ status: 'delivered' });
    expect(claw.sent.filter(({ text }) => text === 'Psst')).toMatchObject([
      { channel: 'app-work', chat: 'ann' },
    ]);

    claw.refusal = notSent('never', 'blocked');
    expect(JSON.parse(await claw.call('message', send))).toMatchObject({
      status: 'failed',
      problem: 'blocked',
    });
    await claw.cli('pair revoke', ['app-work', 'ann']);
    expect(await claw.call('message', send)).toContain('Nothing was sent');
  });

  test("a guest lacks it, and what a job sends with it joins the owner's history", async () => {
    const claw = await startGateway();
    await claw.cli('pair add', ['app', 'bo']);
    expect(await claw.call('message', { text: 'Hi' }, { from: 'bo' })).toContain('no tool "message"');

    await claw.addJob('j', 'Work', { every: '1d', kind: 'isolated' });
    claw.script(
      [
        ['message', { text: 'Half done' }],
        ['message', { text: 'HEARTBEAT_OK' }],
      ],
      'HEARTBEAT_OK',
    );
    await claw.cli('job run', ['j']);
    await claw.ask('And?');
    expect(claw.texts().slice(1)).toEqual(['Half done', 'Noted.']);
    expect(allText(claw.requests.at(-1))).toContain('> Half done');
  });
});
