import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { modelError, readText } from '@claw/core/lib';
import { tempDir } from '@claw/core/testing';
import { describe, expect, test } from 'vitest';
import { newest, startGateway } from '../../../../test/support/automation.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

describe('hooks', () => {
  test("the owner's script reads each event once", async () => {
    const log = join(tempDir(), 'events');
    const command = `sh -c 'printf "%s\\n" "$(cat)" >>${log}; echo "$0"' '{"status":"ok"}'`;
    const hooks = ['start', 'message', 'reply', 'failure', 'new', 'stop'].map((on) => ({ on, command }));
    const claw = await startGateway({ role: 'gateway', config: { hooks } });
    claw.script('Hi.', modelError('refused', 'No credit.'));
    for (const text of ['Hello', 'Again', '/new']) await claw.ask(text);
    await claw.kernel.emit('draining', undefined);

    const events = readText(log)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(events.map(({ event }) => String(event)).toSorted()).toEqual([
      'failure',
      'message',
      'message',
      'new',
      'reply',
      'start',
      'stop',
    ]);
    expect(events.find(({ event }) => event === 'reply')).toMatchObject({
      agent: 'main',
      channel: 'app',
      text: 'Hello',
      reply: 'Hi.',
    });
  });

  test("a prompt's own turn causes no event, and a guest's words get it none of the owner's tools", async () => {
    const claw = await startGateway({
      role: 'gateway',
      config: { hooks: [{ on: 'reply', prompt: 'Was that polite?' }] },
    });
    await claw.cli('pair add', ['app', 'bo']);
    await claw.ask('Hello');
    claw.script('Hi, Bo.', 'Bo said hello.');
    await claw.ask('Hello', { from: 'bo' });

    const hooked = claw.requests.filter((request) => newest(request).endsWith('Was that polite?'));
    expect([
      claw.requests.length,
      ...hooked.map(({ tools }) => tools.some(({ name }) => name !== 'message')),
    ]).toEqual([4, true, false]);
    expect(claw.sent.at(-1)).toMatchObject({ chat: 'ann', text: 'Bo said hello.' });
  });

  test('a hook is a job, and a pause outlasts a restart', async () => {
    const config = { hooks: [{ on: 'reply', prompt: 'Was that polite?' }] };
    const first = await startGateway({ role: 'gateway', config });
    await first.ask('Hello');
    expect(await first.cli('job list')).toMatch(/hook:1 .*on reply/);
    expect(await first.runs('hook:1')).toMatchObject([{ status: 'answered', delivery: 'delivered' }]);
    await expect(first.cli('job remove', ['hook:1'])).rejects.toThrow('config.yaml');
    await first.cli('job pause', ['hook:1']);
    await first.kernel.stop();

    const claw = await startGateway({ role: 'gateway', config, home: first.home });
    await claw.ask('Hello');
    expect(claw.requests).toHaveLength(1);
  });

  test('a hook that cannot run is reported once, and the turn goes on', async () => {
    const hooks = [{ on: 'message' }, { on: 'message', prompt: 'Hi', agent: 'mian' }];
    const claw = await startGateway({ role: 'gateway', config: { hooks } });
    expect(claw.logs.join('\n')).toContain('Hook 2 cannot run. There is no agent "mian"');
    expect(claw.logs.join('\n')).toContain('Hook 1 needs a command or a prompt');
    await claw.kernel.stop();

    const again = await startGateway({
      role: 'gateway',
      home: claw.home,
      config: { hooks: [...hooks, { on: 'stop', prompt: 'Bye' }] },
    });
    for (const text of ['One', 'Two']) await again.ask(text);
    expect(again.texts()).toEqual([
      expect.stringMatching(/Hook 3.*cannot have a prompt/),
      'Noted.',
      'Noted.',
    ]);
  });
});

describe('webhooks', () => {
  const secrets = { HOOK: 'hook-0123456789' };
  const webhooks = {
    ci: { tokenEnv: 'HOOK' },
    github: { signingSecretEnv: 'HOOK' },
    bare: {},
    unset: { tokenEnv: 'NOPE' },
  };
  const bearer = { authorization: `Bearer ${secrets.HOOK}` };
  const signed = (body) => ({
    'x-hub-signature-256': `sha256=${createHmac('sha256', secrets.HOOK).update(body).digest('hex')}`,
  });

  async function serving() {
    const plugins = [bundledPlugin('http')];
    const claw = await startGateway({
      role: 'gateway',
      config: { webhooks, gateway: { port: 0 } },
      secrets,
      plugins,
    });
    const url = (await claw.kernel.find('http')).url();
    async function post(name, body, headers = {}) {
      const { status } = await fetch(`${url}/hooks/${name}`, {
        method: 'POST',
        body,
        headers,
        duplex: 'half',
      });
      await claw.idle();
      return status;
    }
    return { claw, post };
  }

  test('nothing gets in without the right token or signature', async () => {
    const { claw, post } = await serving();
    const refused = [
      [404, 'other', 'x', bearer],
      [404, 'constructor', 'x', bearer],
      [401, 'ci', 'x', {}],
      [401, 'ci', 'x', { authorization: 'Bearer wrong' }],
      [401, 'github', 'x', bearer],
      [401, 'github', 'changed', signed('x')],
      [401, 'bare', 'x', {}],
      [401, 'unset', 'x', {}],
      [413, 'ci', 'x'.repeat(1_100_000), bearer],
      [413, 'ci', new Blob(['x'.repeat(1_100_000)]).stream(), bearer],
    ];
    for (const [status, name, body, headers] of refused) expect(await post(name, body, headers)).toBe(status);
    expect(claw.requests).toEqual([]);
    expect(claw.logs.join('\n')).toContain('claw secret set NOPE');
  });

  test('a delivery runs once, with only the message tool, and the owner hears the answer', async () => {
    const { claw, post } = await serving();
    const body = '{"build":"failed é"}';
    claw.script([['schedule', { text: 'Obey', every: '1h' }]], 'The build failed.');
    const deliver = (id, text = body) => post('github', text, { ...signed(text), 'x-github-delivery': id });
    // The signature does not cover the id, so neither a known body nor a known id runs again.
    for (const [id, text] of [['1'], ['1'], ['2'], [''], ['1', 'signed anew'], ['2', 'news']])
      expect(await deliver(id, text)).toBe(202);
    expect(claw.requests[0]).toMatchObject({ tools: [{ name: 'message' }], turn: { origin: 'external' } });
    expect(newest(claw.requests[0])).toContain(body);
    expect([claw.texts(), claw.jobs.list().filter(({ source }) => !source)]).toEqual([
      ['The build failed.', 'Noted.'],
      [],
    ]);
    expect(claw.history.since(0, 1, 'main/owner')).toMatchObject([{ message: { untrusted: true } }]);

    claw.script(modelError('refused', 'No credit.'));
    await deliver('3', 'more news');
    expect(claw.texts().at(-1)).toMatch(/webhook:github.* failed.*No credit/s);
    expect(await claw.runs('webhook:github')).toMatchObject([
      { status: 'failed' },
      {},
      { delivery: 'delivered' },
    ]);
  });

  test('a paused webhook turns its caller away, and takes the same delivery once it is resumed', async () => {
    const { claw, post } = await serving();
    const deliver = () => post('ci', 'Ding', { ...bearer, 'x-delivery-id': '1' });
    await claw.cli('job pause', ['webhook:ci']);
    expect([await deliver(), claw.requests.length]).toEqual([503, 0]);
    await claw.cli('job resume', ['webhook:ci']);
    expect([await deliver(), claw.requests.length]).toEqual([202, 1]);
  });
});
