import { join } from 'node:path';
import { builtPlugin } from '@claw/core/testing';
import { onTestFinished } from 'vitest';
import { type OpenAIOptions, startOpenAI } from '../../../test/fakes/openai.ts';
import { connectTo } from '../../../test/support/provider.ts';

export { image, readTool, round, user } from '../../../test/support/provider.ts';

export const plugin = () => builtPlugin(join(import.meta.dirname, '../dist'));

export async function fakeServer(options?: OpenAIOptions) {
  const server = await startOpenAI(options);
  onTestFinished(server.close);
  return server;
}

/** A provider of this kind, pointed at a fake server. */
export async function connect(kind = 'custom', options: OpenAIOptions = {}, more = {}) {
  return connectTo(plugin(), kind, await fakeServer(options), more);
}
