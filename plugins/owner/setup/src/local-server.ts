import { send } from '@claw/core/lib/provider';
import { presets, savedProvider } from './candidate.ts';
import type { SetupContext } from './settings.ts';

/** The preset for each owner that a server names in its list of models. */
const PRESETS_BY_OWNER: Record<string, string> = {
  library: 'ollama',
  llamacpp: 'llamacpp',
  organization_owner: 'lmstudio',
  vllm: 'vllm',
};
const GLANCE_MS = 3000;

/**
 * Finds out which server runs at an address that the user gave, since its preset knows its ways and that it costs
 * nothing. An address that is already saved as `custom` stays so.
 */
export async function recogniseServer(
  ctx: SetupContext,
  address: string,
): Promise<{ provider: string; baseUrl: string }> {
  const unknown = { provider: 'custom', baseUrl: address };
  if (savedProvider(ctx, 'custom').baseUrl === address) return unknown;
  // These servers print their address without the API's path.
  const baseUrl = address === new URL(address).origin ? `${address}/v1` : address;
  const provider = PRESETS_BY_OWNER[await ownerOfModels(baseUrl).catch(() => '')];
  return provider && presets(ctx).some(({ name }) => name === provider) ? { provider, baseUrl } : unknown;
}

async function ownerOfModels(baseUrl: string): Promise<string> {
  const reply = await send(`${baseUrl}/models`, { signal: AbortSignal.timeout(GLANCE_MS) }, {});
  const list = (await reply.json()) as { data?: { owned_by?: string }[] };
  return list.data?.[0]?.owned_by ?? '';
}
