import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startOpenAI } from '../../../../test/fakes/openai.ts';
import { Home } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { inTerminal, terminalTest } from '../../../../test/support/terminal.ts';

async function startServer(dialect) {
  const server = await startOpenAI({ dialect, models: ['only'], window: 9000 });
  onTestFinished(server.close);
  return server;
}

test.for(['ollama', 'llamacpp', 'lmstudio', 'vllm'])(
  '%s is recognised by its bare address',
  async (dialect) => {
    const [{ url }, home] = [await startServer(dialect), new InProcessHome()];
    await home.run('onboard', '--yes', '--base-url', new URL(url).origin);
    expect(parse(home.read('config.yaml'))).toMatchObject({
      model: `${dialect}/only`,
      providers: { [dialect]: { baseUrl: url } },
    });
  },
);

terminalTest('no roomier copy is offered by a server that cannot make one', async () => {
  const { url } = await startServer('llamacpp');
  const terminal = inTerminal(new Home(), ['onboard', '--base-url', url, '--model', 'only']);
  await terminal.answer('Your time zone');
  await terminal.shows('[exit 0]');
  expect(terminal.screen()).toContain('too little for an agent');
  expect(terminal.screen()).not.toContain('Use a copy');
});
