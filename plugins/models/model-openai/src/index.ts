import type { Context } from '@claw/core';
import { Catalogue } from './catalogue.ts';
import { Completions } from './chat/completions.ts';
import type manifest from './manifest.ts';
import { CompatibleProvider } from './provider.ts';
import { Responses } from './responses/responses.ts';
import { OpenAiServer } from './server.ts';

const RESPONSES = ['openai', 'responses'] as const;
const CHAT = [
  'openrouter',
  'gemini',
  'deepseek',
  'ollama',
  'lmstudio',
  'llamacpp',
  'vllm',
  'custom',
] as const;

export default function start(ctx: Context<typeof manifest>): void {
  for (const kind of [...RESPONSES, ...CHAT]) {
    ctx.add('providers', kind, (name, settings) => {
      const server = new OpenAiServer(kind, name, settings, ctx.secrets);
      const catalogue = new Catalogue(server);
      const isChat = CHAT.some((each) => each === kind);
      const api = isChat ? new Completions(server, catalogue) : new Responses(server);
      return new CompatibleProvider(server, catalogue, api);
    });
  }
}
