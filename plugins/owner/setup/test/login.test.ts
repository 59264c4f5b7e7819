import { expect, test } from 'vitest';
import { homeWithModel } from '../../../../test/support/home.ts';

/** A channel that logs in whoever is typed, and shows in its health the token that it connected with. */
const CODE = `export default (ctx) => ctx.add('channels', 'scan', {
  async login({ settings, showQr, ask }) {
    showQr('https://example.com/scan');
    const user = await ask('Who are you?');
    ctx.secrets.set(settings.tokenEnv, 'of-' + user);
    return { identity: 'the bot', user };
  },
  async connect(link) {
    await link.receive({ id: '1', chat: 'eve', direct: true, sender: { id: 'eve', name: 'Eve' }, text: 'hi' });
    link.report('token ' + ctx.secrets.get(link.settings.tokenEnv));
    return { limits: {}, async send() {}, async close() {} };
  },
})`;

test('a login beside a running gateway takes effect, and only the first makes an owner unasked', async () => {
  const { home } = await homeWithModel();
  const settings = { type: 'object', properties: { tokenEnv: { type: 'string', default: 'SCAN_TOKEN' } } };
  const scan = { description: 'Scan', settings, strangers: 'ignore' };
  await home.install('scan', { contributes: { channels: { scan } } }, CODE);
  await home.gateway();
  const answering = (input, ...words) => home.start(['channel', ...words, 'scan'], { input }).done;

  expect((await answering('ada\n', 'login')).stderr).toContain('claw channel add');
  expect((await answering('', 'add')).stderr).toContain('needs an answer');
  expect((await answering('ada\n', 'add')).stdout).toMatch(/█{20}[^]*Who are you/);
  await expect.poll(() => home.run('channel', 'list')).toContain('token of-ada');
  expect((await answering('bob\n', 'login')).stdout).toContain('claw pair add scan bob --owner');
  await expect.poll(() => home.run('channel', 'list')).toContain('token of-bob');

  const people = await home.run('pair', 'list');
  expect(people).toMatch(/ada.*owner/);
  expect(people).not.toMatch(/bob|eve/);
});
