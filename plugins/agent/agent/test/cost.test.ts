import { expect, test } from 'vitest';
import { quickHomeWithModel } from '../../../../test/support/in-process.ts';
import { toolResults } from '../../../../test/support/script.ts';

/** Every pause is longer than this. */
const ALWAYS_EXPIRED = { cacheSeconds: 0.000001 };
const long = (fact) => `${'Filler text. '.repeat(200)}${fact}${' More filler.'.repeat(200)}`;
const shown = (model) => JSON.stringify(model.requests.at(-1).messages);

test('the everyday tools need no look-up, and no look-up or call changes what was sent before', async () => {
  const { home, model } = await quickHomeWithModel();
  home.write('agents/main/notes.txt', 'A needle');
  model.script(
    [['tools', { query: 'search' }]],
    [['tools', { name: 'search', arguments: { pattern: 'needle' } }]],
    [['list', {}]],
    'Found.',
  );
  await home.run('ask', 'Find it');
  await home.run('ask', 'Thanks');

  const listed = model.requests[0].tools.map((tool) => tool.function.name);
  expect(listed).toEqual(expect.arrayContaining(['schedule', 'web_fetch', 'web_search', 'attach']));
  for (const [index, { tools, messages }] of model.requests.slice(1).entries()) {
    const before = model.requests[index];
    expect([tools, messages.slice(0, before.messages.length)]).toEqual([before.tools, before.messages]);
  }
  const last = model.requests.at(-1);
  expect(model.requests.slice(1, 4).flatMap(toolResults)).toEqual([
    expect.stringMatching(/## search\n.*\n.*"pattern"/),
    expect.stringContaining('A needle'),
    expect.stringContaining('notes.txt'),
  ]);
  const called = last.messages.flatMap(({ tool_calls = [] }) => tool_calls).map((call) => call.function.name);
  expect(called).toEqual(['tools', 'tools', 'tools']);
  expect(await home.run('history', 'show')).toContain('search {"pattern":"needle"}');
});

async function afterThreeTasks(config) {
  const { home, model } = await quickHomeWithModel(config);
  home.write('agents/main/old.txt', long('OLD-FACT'));
  home.write('agents/main/new.txt', long('NEW-FACT'));
  home.write(
    'agents/main/skills/tea/SKILL.md',
    `---\nname: tea\ndescription: Tea.\n---\n${long('SKILL-FACT')}`,
  );
  const first = [
    ['read', { path: 'old.txt' }],
    ['skill', { name: 'tea' }],
    ['write', { path: 'draft.txt', content: long('DRAFT-FACT') }],
  ];
  model.script(first, 'One.', [['read', { path: 'new.txt' }]], 'Two.', 'Three.');
  for (const text of ['One', 'Two', 'Three', 'Four']) await home.run('ask', text);
  return { home, model };
}

test('after a pause old results and arguments give way to pointers, but no skill and neither of the last two turns', async () => {
  const { home, model } = await afterThreeTasks(ALWAYS_EXPIRED);
  expect(shown(model).match(/\w+-FACT/g)).toEqual(['SKILL-FACT', 'NEW-FACT']);

  home.write('agents/main/old.txt', 'It has changed since.');
  const ids = Array.from(shown(model).matchAll(/recall[^\d]+(\d+)/g), ([, id]) => Number(id));
  model.script(ids.map((id) => ['tools', { name: 'recall', arguments: { id } }]));
  await home.run('ask', 'What were those facts?');
  expect(
    toolResults(model.requests.at(-1))
      .slice(-2)
      .join()
      .match(/\w+-FACT/g),
  ).toEqual(['DRAFT-FACT', 'OLD-FACT']);

  const copied = model.requests.at(-1).messages[2].tool_calls[2].function.arguments;
  model.script([['write', copied]]);
  await home.run('ask', 'Write it again');
  expect(toolResults(model.requests.at(-1)).at(-1)).toContain('holds a pointer');
  expect(home.read('agents/main/draft.txt')).toContain('DRAFT-FACT');

  model.script([['recall', { id: ids[0] }]]);
  await home.run('ask', '--topic', 'other', 'Show me that');
  expect(toolResults(model.requests.at(-1))).toEqual([expect.stringContaining('Nothing with the id')]);
});

test('while the cache lasts, nothing is set aside', async () => {
  const { model } = await afterThreeTasks();
  expect(shown(model).match(/\w+-FACT/g)).toHaveLength(4);
});

test('a context fills only part of a huge window, unless the owner has set that window', async () => {
  const { home, model } = await quickHomeWithModel(
    {},
    { dialect: 'vllm', window: 1_000_000, models: ['test'] },
  );
  await home.run('ask', 'hi');
  expect(await home.run('ask', '/context')).toContain('of 160,000 tokens');
  home.configure({ providers: { custom: { baseUrl: model.url, contextWindow: 400_000 } } });
  expect(await home.run('ask', '/context')).toContain('of 400,000 tokens');
});

test('summaries and the heartbeat use the light model', async () => {
  const { home, model } = await quickHomeWithModel({ lightModel: 'custom/small' });
  home.write('agents/main/HEARTBEAT.md', '- Look at the plants\n');
  for (const text of ['One', 'Two', '/compact']) await home.run('ask', text);
  await home.run('heartbeat', 'run');
  expect(model.requests.map((request) => request.model)).toEqual(['test', 'test', 'small', 'small']);
});

test('a small window is not filled with the everyday tools, which can still be called', async () => {
  const { home, model } = await quickHomeWithModel({}, { dialect: 'vllm', window: 8192, models: ['test'] });
  model.script([['tools', { name: 'schedule', arguments: { text: 'Tea', at: 'in 1h' } }]]);
  await home.run('ask', 'Remind me');
  expect(model.requests[0].tools.map((tool) => tool.function.name)).not.toContain('schedule');
  expect(toolResults(model.requests[1])).toEqual([expect.stringContaining('Saved job')]);
});
