import { expect, onTestFinished, test } from 'vitest';
import { startAnthropic } from '../../../../test/fakes/anthropic.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';

test('a key that spans workspaces works after the command that its failure names', async () => {
  const server = await startAnthropic();
  onTestFinished(server.close);
  const refusal = { status: 400, error: 'anthropic-workspace-id is required with this API key.' };
  server.always(() => (server.headers.at(-1)['anthropic-workspace-id'] === 'wrkspc_1' ? 'ok' : refusal));
  const home = new InProcessHome({ model: 'anthropic/m', providers: { anthropic: { baseUrl: server.url } } });
  home.env.ANTHROPIC_API_KEY = 'sk-ant-0123456789';

  const [, key] = /claw config set (\S+) ID/.exec((await home.try('ask', 'hi')).stderr);
  await home.run('config', 'set', key, 'wrkspc_1');
  expect(await home.run('ask', 'hi')).toBe('ok');
});
