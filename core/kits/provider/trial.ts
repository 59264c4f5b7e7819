import type { ProviderClient } from '../../contracts/index.ts';
import { within } from '../../lib/index.ts';

/** Enough for a local server to load a large model. */
const TRIAL_SECONDS = 180;

/** Makes one small call. It offers a tool, since some servers refuse tools until they are switched on. */
export async function tryOutModel(
  client: ProviderClient,
  model: string,
  signal?: AbortSignal,
): Promise<void> {
  const stop = new AbortController();
  const request = {
    system: 'This is a test of the connection.',
    messages: [{ role: 'user' as const, text: 'Answer with the word OK.' }],
    tools: [{ name: 'time', description: 'Tells the time.', parameters: { type: 'object', properties: {} } }],
    signal: AbortSignal.any([stop.signal, ...(signal ? [signal] : [])]),
  };
  try {
    const silent = `It gave no answer in ${TRIAL_SECONDS} seconds.`;
    await within(TRIAL_SECONDS * 1000, () => client.complete(model, request), silent);
  } finally {
    stop.abort();
  }
}
