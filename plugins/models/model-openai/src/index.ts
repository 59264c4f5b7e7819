import type { Context } from '@claw/core';
import { Catalogue } from './catalogue.ts';
import { Completions } from './chat/completions.ts';
import type manifest from './manifest.ts';
import { CompatibleProvider } from './provider.ts';
import { Responses } from './responses/responses.ts';
import { OpenAiServer } from './server.ts';

type PresetName = keyof (typeof manifest)['contributes']['providers'];

export default function start(ctx: Context<typeof manifest>): void {
  for (const kind of ctx.declared('providers') as PresetName[]) {
    ctx.add('providers', kind, (name, settings) => {
      const server = new OpenAiServer(kind, name, settings, ctx.secrets);
      const catalogue = new Catalogue(server);
      const { protocol } = ctx.list('providers').find((preset) => preset.name === kind)!.declaration;
      const api = protocol === 'openai-chat' ? new Completions(server, catalogue) : new Responses(server);
      return new CompatibleProvider(server, catalogue, api);
    });
  }
}
