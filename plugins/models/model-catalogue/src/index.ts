import type { Context, Instance } from '@claw/core';
import { kindOf } from '@claw/core/lib';
import type { Price } from './contract.ts';
import { Entries, type Entry } from './entries.ts';
import type manifest from './manifest.ts';
import { priceOf } from './rates.ts';

const FREE: Price = { input: 0, output: 0 };
const LOCAL_KINDS = new Set(['ollama', 'lmstudio', 'llamacpp', 'vllm']);
/** The catalogue's name for the service behind each preset. */
const SERVICES: Record<string, string> = {
  openai: 'openai',
  anthropic: 'anthropic',
  gemini: 'google',
  deepseek: 'deepseek',
  openrouter: 'openrouter',
};

type Served = Instance & { id: string; address: string };

export default function start(ctx: Context<typeof manifest>): void {
  const entries = new Entries(() => ctx.dataDir('cache'));

  /** A model that was once used may belong to a provider that is no longer set up. */
  function locate(model: string): Served | undefined {
    const [, provider = '', id = ''] = /^([^/]+)\/(.+)$/.exec(model) ?? [];
    if (!kindOf(provider, ctx.list('providers'))) return undefined;
    try {
      const instance = ctx.use('host').instance('providers', provider);
      const { baseUrl } = instance.settings;
      return { ...instance, id, address: typeof baseUrl === 'string' ? baseUrl : '' };
    } catch {
      return undefined;
    }
  }

  async function entryOf({ kind, id, address }: Served): Promise<Entry | undefined> {
    const service = SERVICES[kind];
    // Every hosted service is reached by HTTPS, so the catalogue need not be read for any other address.
    if (LOCAL_KINDS.has(kind) || (!service && !address.startsWith('https:'))) return undefined;
    return entries.find({ address, service, id });
  }

  ctx.add('modelCatalogues', 'bundled', {
    async window(model) {
      const served = locate(model);
      return served && (await entryOf(served))?.context_window;
    },
    async price(model, promptTokens, at) {
      const served = locate(model);
      if (!served) return undefined;
      if (LOCAL_KINDS.has(served.kind) && !isOllamaCloud(served)) return FREE;
      const entry = await entryOf(served);
      return (
        entry && priceOf(entry, { promptTokens, at, cachesForAnHour: served.settings.cacheTtl === '1h' })
      );
    },
  });
}

/** A local Ollama passes these models on to a paid service. */
function isOllamaCloud({ kind, id, address }: Served): boolean {
  return kind === 'ollama' && (/[:-]cloud$/.test(id) || URL.parse(address)?.hostname === 'ollama.com');
}
