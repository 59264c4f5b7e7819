import { expect, test } from 'vitest';
import { connect, image, round, user } from './support.ts';

const thinking = { reasoning: 'Hmm.', text: 'Looking.', calls: [['read', { path: 'a' }]] };
const types = ({ input }) => input.map(({ type, role }) => type ?? role);

test('nothing is stored at the server, and encrypted reasoning goes back with the items that it led to', async () => {
  const { server, ask } = await connect('openai');
  server.script(thinking);
  await ask(round(await ask()));
  expect(server.requests.map(({ store }) => store)).toEqual([false, false]);
  expect(types(server.requests[1])).toEqual([
    'user',
    'reasoning',
    'message',
    'function_call',
    'function_call_output',
  ]);
  expect(server.requests[1].input[2]).toMatchObject({ phase: 'commentary', content: [{ text: 'Looking.' }] });
});

test("reasoning that another account's key made is dropped for good, and later reasoning is kept", async () => {
  const options = { account: 'old' };
  const { server, ask } = await connect('openai', options);
  server.always(thinking);
  const messages = round(await ask());
  options.account = 'new';
  await ask([...messages, ...round(await ask(messages)).slice(1)]);
  const thoughts = server.requests.map(
    (request) => types(request).filter((type) => type === 'reasoning').length,
  );
  expect(thoughts).toEqual([0, 1, 0, 1]);
});

test('a model that does not reason is asked without any word of it', async () => {
  const { server, ask } = await connect('openai', { efforts: [] });
  await ask(undefined, { thinking: 'high' });
  await ask(undefined, { thinking: 'high' });
  expect(server.requests.map(({ reasoning, include }) => [reasoning?.effort, !!include])).toEqual([
    ['high', true],
    [undefined, true],
    [undefined, false],
    [undefined, false],
  ]);
});

test('reasoning that comes with no content is not sent back, nor are the ids that depend on it', async () => {
  const { server, ask } = await connect('responses', { efforts: [] });
  server.script(thinking);
  await ask(round(await ask()));
  expect(types(server.requests.at(-1))).toEqual([
    'user',
    'assistant',
    'function_call',
    'function_call_output',
  ]);
});

test("optional arguments stay optional, and a tool's image is in its output", async () => {
  const { server, ask } = await connect('openai');
  server.script(thinking.calls);
  const [question, answer, result] = round(await ask());
  await ask([question, answer, { ...result, images: [image('a.png')] }]);
  expect(server.requests[1].tools[0].strict).toBe(false);
  expect(server.requests[1].input.at(-1).output.map(({ type }) => type)).toEqual([
    'input_text',
    'input_image',
  ]);
});

test('a message that comes whole, a refusal and the use of the cache are read', async () => {
  const { server, ask, streamed } = await connect('responses');
  const done = (part) => ({ type: 'response.output_item.done', item: { type: 'message', content: [part] } });
  const usage = {
    input_tokens: 50,
    input_tokens_details: { cached_tokens: 30, cache_write_tokens: 10 },
    output_tokens: 5,
  };
  server.script({
    chunks: [
      done({ type: 'output_text', text: 'Well.' }),
      done({ type: 'refusal', refusal: 'No.' }),
      { type: 'response.completed', response: { status: 'completed', usage } },
    ],
  });
  expect(await ask()).toMatchObject({
    text: 'Well.\n\nNo.',
    usage: { input: 50, cached: 30, written: 10, output: 5 },
  });
  expect(streamed.join('')).toBe('Well.\n\nNo.');
});

test.for([
  ['server_error', 'busy'],
  ['context_length_exceeded', 'overflow'],
  ['invalid_image', 'image'],
  ['invalid_prompt', 'refused'],
  ['insufficient_quota', 'refused'],
])('a response that fails with %s is %s', async ([code, kind]) => {
  const { server, ask } = await connect('openai');
  server.script({
    chunks: [{ type: 'response.failed', response: { error: { code, message: 'It failed.' } } }],
  });
  const asked = ask([user('Look', { images: [image('a.png')] })]);
  await expect(asked).rejects.toMatchObject({ kind, message: expect.stringContaining('It failed.') });
});
