import { expect, test } from 'vitest';
import { listen } from '../../../../test/fakes/listen.ts';
import { connectTo } from '../../../../test/support/provider.ts';
import { plugin } from './support.ts';

/** A provider whose server answers each path with what `routes` has for it at the time. */
async function connectToRoutes(kind, routes) {
  const { url } = await listen((request) => {
    const body = routes[request.url.slice(url.length)];
    return Response.json(body ?? { error: { message: 'Not found' } }, { status: body ? 200 : 404 });
  });
  return (await connectTo(plugin(), kind, { url: `${url}/v1` }, {})).client;
}

const props = (tokens) => ({ default_generation_settings: { n_ctx: tokens } });

test("llama.cpp's router tells the window of a model, loaded or not", async () => {
  const status = { args: ['llama-server', '--ctx-size', '65536', '--parallel', '2'] };
  const routes = { '/v1/models': { data: [{ id: 'org/m', status }, { id: 'bare' }] }, '/props': props(0) };
  const client = await connectToRoutes('llamacpp', routes);
  expect(await client.window('org/m')).toBe(32_768);
  expect(await client.window('bare')).toBeUndefined();
  routes['/props?model=org%2Fm&autoload=false'] = props(20_000);
  expect(await client.window('org/m')).toBe(20_000);
});

test("LM Studio's window is not forgotten when it unloads an idle model", async () => {
  const entry = { id: 'm', max_context_length: 131_072, loaded_context_length: 9000 };
  const client = await connectToRoutes('lmstudio', {
    '/v1/models': { data: [] },
    '/api/v0/models': { data: [entry] },
  });
  expect(await client.window('m')).toBe(9000);
  delete entry.loaded_context_length;
  expect(await client.window('m')).toBe(9000);
});

test('the window that an Ollama model was made with is known before it is loaded', async () => {
  const parameters = 'stop    "<|im_end|>"\nnum_ctx    32768';
  const shown = { parameters, model_info: { 'llama.context_length': 131_072 } };
  const client = await connectToRoutes('ollama', { '/api/ps': { models: [] }, '/api/show': shown });
  expect(await client.window('m')).toBe(32_768);
  shown.model_info['llama.context_length'] = 8192;
  expect(await client.window('m')).toBe(8192);
});

test("LiteLLM's list of models tells their windows", async () => {
  const data = [{ id: 'm', owned_by: 'openai', max_input_tokens: 7936 }];
  expect(await (await connectToRoutes('custom', { '/v1/models': { data } })).window('m')).toBe(7936);
});
