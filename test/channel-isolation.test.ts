import { expect, test } from 'vitest';
import { Home } from './support/home.ts';
import { homeWithTelegram, lastSaid } from './support/telegram.ts';

const faults = {
  hanging: 'return new Promise(() => {});',
  throwing: 'throw new Error("It cannot connect.");',
  crashing: `ctx.spawn('receiving', async () => { throw new Error('It crashed.'); });
    void Promise.reject(new Error('Nobody caught this.'));
    return { limits: {}, send: async () => {}, close: async () => {} };`,
  exploding: `setInterval(() => { throw new Error('It exploded.'); }, 50).unref();
    return { limits: {}, send: async () => {}, close: async () => {} };`,
  // It takes a message of the owner's, and never finishes sending the reply.
  stuck: `await link.receive({ id: '1', chat: 'c', direct: true, sender: { id: 'ann', name: 'Ann' }, text: 'first' });
    const never = () => new Promise(() => {});
    const send = () => (ctx.log.warn('It is stuck.'), never());
    return { limits: {}, send, typing: never, close: async () => {} };`,
};

test('channels that hang or crash hold up no other, not even in the same conversation', async () => {
  const { home, model, telegram, ann, admit } = await homeWithTelegram();
  model.always((request) => `Heard ${lastSaid(request)}`);
  for (const [name, connect] of Object.entries(faults)) {
    const manifest = { contributes: { channels: { [name]: { description: name } } } };
    await home.install(
      name,
      manifest,
      `export default (ctx) => void ctx.add('channels', '${name}', { async connect(link) { ${connect} } });`,
    );
  }
  const broken = Object.fromEntries(Object.keys(faults).map((name) => [name, {}]));
  home.configure({ channels: { ...broken, telegram: { apiRoot: telegram.url } } });
  await admit(ann, '--owner');
  await home.run('pair', 'add', 'stuck', 'ann', '--owner');

  const gateway = await home.gateway();
  await expect.poll(() => gateway.stderr).toContain('It is stuck.');
  await expect.poll(() => ann.texts).toEqual([expect.stringMatching(/plugin exploding is off.*It exploded/)]);
  expect((await ann.ask('second')).text).toBe('Heard second');
  const health = await home.json('channel', 'list');
  expect(Object.fromEntries(health.map(({ name, state }) => [name, state]))).toMatchObject({
    hanging: 'connecting',
    throwing: 'failing',
    telegram: 'receiving',
  });
  expect(gateway.stderr).toContain('It crashed.');
  expect(await home.run('plugin', 'list')).toContain('it crashed: It exploded.');
});

test('the gateway never imports the code of a channel that is not configured', async () => {
  const { home, ann, admit } = await homeWithTelegram();
  await admit(ann, '--owner');
  const spy = `import { registerHooks } from 'node:module';
    registerHooks({ load: (url, context, next) => (console.error('Imported', url), next(url, context)) });`;
  const env = {
    NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(spy).replaceAll("'", '%27')}`,
  };
  const gateway = await home.gateway({ env });
  await ann.ask('hello');
  await home.run('channel', 'list');

  const imported = gateway.stderr.match(/(?<=^Imported .*\/channel-)\w+/gm);
  const needNoConfig = new Set(['api', 'terminal', 'web']);
  expect(new Set(imported).difference(needNoConfig)).toEqual(new Set(['telegram']));
});

test('an exception that leads to no plugin ends the gateway, so that a fresh one can recover', async () => {
  const home = new Home();
  const code = `export default (ctx) => void ctx.add('daemons', 'vague', () =>
    void process.on('SIGUSR2', () => { throw 'No stack.'; }));`;
  await home.install('vague', { contributes: { daemons: { vague: {} } } }, code);
  const gateway = await home.gateway();
  gateway.process.kill('SIGUSR2');
  expect(await gateway.done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Crashed: No stack.'),
  });
});
