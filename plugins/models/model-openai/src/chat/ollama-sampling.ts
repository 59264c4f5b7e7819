import type { OpenAiServer } from '../server.ts';

const GLANCE_MS = 1000;
const PARAMETER = /^(temperature|top_p)\s+(\d*\.?\d+)\s*$/gm;

/** The sampling values of a model's Modelfile. Ollama's compatible API sets them to 1 unless a request has them. */
export async function ollamaSampling(server: OpenAiServer, model: string): Promise<Record<string, number>> {
  const shown = await server.client
    .post<{ parameters?: string }>(`${server.root}/api/show`, { body: { model }, timeout: GLANCE_MS })
    // A proxy may not pass this route on.
    .catch(() => undefined);
  const found = (shown?.parameters ?? '').matchAll(PARAMETER);
  return Object.fromEntries(Array.from(found, ([, name, value]) => [name, Number(value)]));
}
