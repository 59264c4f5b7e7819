import { onTestFinished } from 'vitest';
import { type OpenAIOptions, startOpenAI } from '../../../../test/fakes/openai.ts';
import { connectTo } from '../../../../test/support/provider.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

export { image, readTool, round, user } from '../../../../test/support/provider.ts';

export const plugin = () => bundledPlugin('model-openai');

export async function fakeServer(options?: OpenAIOptions) {
  const server = await startOpenAI(options);
  onTestFinished(server.close);
  return server;
}

/** A provider of this kind, pointed at a fake server. */
export async function connect(kind = 'custom', options: OpenAIOptions = {}, more = {}) {
  return connectTo(plugin(), kind, await fakeServer(options), more);
}
