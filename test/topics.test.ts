import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { homeWithModel } from './support/home.ts';
import { end, homeWithTelegram, lastSaid } from './support/telegram.ts';

const saidIn = ({ messages }) =>
  messages.filter(({ role }) => role === 'user').map((message) => lastSaid({ messages: [message] }));
const echo = (request) => `re: ${lastSaid(request)}`;
const never = () => new Promise(() => {});
const names = async (home, ...args) => (await home.json('topic', ...args)).map(({ name }) => name);

async function withAnn() {
  const parts = await homeWithTelegram();
  await parts.admit(parts.ann, '--owner');
  parts.model.always(echo);
  return { ...parts, gateway: await parts.home.gateway() };
}

test('two topics answer at once, from two channels and through a SIGKILL, and no text crosses', async () => {
  const { home, model, ann, gateway } = await withAnn();
  await ann.ask('/topic taxes');
  model.script(never, never);
  ann.say('My refund is 412');
  const terminal = home.start(['ask', '--topic', 'garden', 'Plant the tulips']);
  await expect.poll(() => model.requests.length).toBe(2);

  await end(gateway, 'SIGKILL');
  await home.gateway();
  expect((await terminal.done).stdout).toBe('re: Plant the tulips\n');
  await expect.poll(() => ann.texts.slice(1)).toEqual(['re: My refund is 412']);
  expect((await ann.ask('And then?')).text).toBe('re: And then?');
  expect(saidIn(model.requests.at(-1))).toEqual(['My refund is 412', 'And then?']);
  for (const request of model.requests)
    expect(['412', 'tulips'].filter((word) => JSON.stringify(request).includes(word))).toHaveLength(1);
});

test('a topic begun in the terminal goes on in Telegram, and a message right behind /topic follows it', async () => {
  const { home, model, ann, admit } = await homeWithTelegram();
  model.always(echo);
  await admit(ann, '--owner');
  await home.run('ask', '--topic', 'Lisbon trip', 'We land on the 4th');
  await home.run('ask', 'Something else');
  await home.gateway();

  const picker = await ann.ask('/topic');
  expect(picker.buttons.map(({ text }) => text)).toEqual(['Lisbon trip', 'New topic']);
  ann.press(picker, 'Lisbon trip');
  ann.say('Which day?');
  await expect.poll(() => ann.texts.at(-1)).toBe('re: Which day?');
  expect(ann.texts.at(-2)).toMatch(/Now in the topic "Lisbon trip".*You: We land on the 4th/s);
  expect(saidIn(model.requests.at(-1))).toEqual(['We land on the 4th', 'Which day?']);
});

test('an answer that comes after its chat has gone to another topic says where it belongs', async () => {
  const { model, ann } = await withAnn();
  const slow = Promise.withResolvers();
  model.script(() => slow.promise);
  ann.say('A long task');
  await expect.poll(() => model.requests.length).toBe(1);
  await ann.ask('/topic new');
  expect((await ann.ask('A quick one')).text).toBe('re: A quick one');
  slow.resolve('Finished.');
  await expect.poll(() => ann.texts.at(-1)).toBe('In "main":\n\nFinished.');
});

test("each thread of the owner's chat is a topic with a title, and a guest has none", async () => {
  const { home, model, ann, telegram, admit } = await withAnn();
  const [first, second] = [ann.topic(), ann.topic()];
  await ann.ask('What should I cook for six people on Saturday evening?', { thread: first });
  expect(await ann.ask('Fix the bike', { thread: second })).toMatchObject({ thread: second });
  await ann.ask('No fish', { thread: first });
  expect(saidIn(model.requests.at(-1))).toEqual([expect.stringContaining('cook'), 'No fish']);
  expect(await names(home, 'list')).toEqual([
    'main',
    'What should I cook for six people on…',
    'Fix the bike',
  ]);

  const bob = telegram.user('Bob');
  await admit(bob);
  for (const line of ['/topic Fix the bike', '/topic list'])
    expect((await bob.ask(line)).text).toMatch(/Only the owner/);
  await bob.ask('Hello');
  expect(saidIn(model.requests.at(-1))).toEqual(['Hello']);
});

test('what /new left behind is listed, found and resumed as it was', async () => {
  const { home, model } = await homeWithModel();
  model.always(echo);
  await home.run('ask', 'The boiler code is E4');
  expect(await home.run('ask', '/new')).toContain('`/topic #1` goes back');
  await home.run('ask', 'Book a table');
  await home.run('ask', '/new');
  await home.run('ask', 'Third subject');
  expect(await names(home, 'search', 'boiler')).toEqual(['The boiler code is E4']);
  expect(await names(home, 'search', 'third')).toEqual(['main']);

  await home.run('ask', '--topic', '#1', 'What now?');
  expect(saidIn(model.requests.at(-1))).toEqual(['The boiler code is E4', 'What now?']);
  await home.run('ask', '--topic', 'book a TABLE', 'For two');
  expect(saidIn(model.requests.at(-1))).toEqual(['Book a table', 'For two']);
  await home.run('ask', 'Go on');
  expect(saidIn(model.requests.at(-1))).toEqual(['Third subject', 'Go on']);
});

test('topics are renamed and archived, and a bad name changes nothing', async () => {
  const { home } = await homeWithModel();
  for (const topic of ['one', 'two']) await home.run('ask', '--topic', topic, 'hi');
  await home.run('topic', 'rename', 'one', 'Café', 'plans');
  await home.run('topic', 'archive', 'two');
  expect(await names(home, 'list')).toEqual(['main', 'Café plans']);
  expect(await names(home, 'list', '--archived')).toEqual(['two']);

  for (const [args, why] of [
    [['topic', 'rename', 'two', 'CAFE\u0301 PLANS'], 'already'],
    [['topic', 'rename', 'two', '#7'], 'not a number'],
    [['topic', 'rename', 'main', 'other'], 'stays as it is'],
    [['topic', 'archive', 'tow'], 'The nearest is "two"'],
    [['ask', '--topic', '#9', 'hi'], 'no topic "#9"'],
    [['ask', '--topic', 'x'.repeat(81), 'hi'], '1 to 80'],
    [['topic', 'delete', 'two'], '--yes'],
  ])
    expect(await home.start(args).done).toMatchObject({ code: 1, stderr: expect.stringContaining(why) });

  await home.run('ask', '--topic', 'two', 'back');
  expect(await names(home, 'list')).toEqual(['main', 'two', 'Café plans']);
});

test('a deleted topic is in no table, file or search, and the others go on whole', async () => {
  const { home, model, ann } = await withAnn();
  await ann.ask('Keep this');
  await ann.ask('/topic private');
  await ann.ask('An earlier subject');
  await ann.ask('/new');
  await ann.ask('The word is quokka', { file: { kind: 'document', bytes: 'quokka', name: 'a.txt' } });
  expect(await home.run('memory', 'search', 'quokka')).toContain('The word is quokka');

  await home.run('topic', 'delete', 'private', '--yes');
  expect(await home.run('memory', 'search', 'quokka')).not.toContain('The word is');
  using database = new DatabaseSync(join(home.dir, 'state/claw.sqlite'), { readOnly: true });
  for (const { name } of database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all())
    expect(JSON.stringify(database.prepare(`SELECT * FROM ${String(name)}`).all()), name).not.toContain(
      'quokka',
    );
  const files = readdirSync(join(home.dir, 'files'), { recursive: true, withFileTypes: true });
  expect(
    files.filter((file) => file.isFile()).map((file) => readFileSync(join(file.parentPath, file.name))),
  ).toEqual([]);

  await ann.ask('And wombats');
  expect(saidIn(model.requests.at(-1))).toEqual(['Keep this', 'And wombats']);
  expect(await home.run('memory', 'search', 'wombats')).toContain('And wombats');
  await home.run('ask', '--topic', 'An earlier subject', 'More');
  expect(saidIn(model.requests.at(-1))).toEqual(['An earlier subject', 'More']);
});

test('a message that must wait says so once, and /btw is answered meanwhile without a trace', async () => {
  const { model, ann } = await withAnn();
  const slow = Promise.withResolvers();
  model.script(() => slow.promise);
  ann.say('Write the report');
  await expect.poll(() => model.requests.length).toBe(1);
  ann.say('Then lunch');
  ann.say('Then coffee');
  await expect
    .poll(() => ann.texts)
    .toEqual([expect.stringContaining('waits while I work on "Write the report"')]);

  expect((await ann.ask('/btw what are you on?')).text).toBe('re: what are you on?');
  const [running, aside] = model.requests;
  expect([aside.messages[0], aside.tools]).toEqual([running.messages[0], running.tools]);
  expect(JSON.stringify(aside.messages)).toContain('Write the report');

  slow.resolve('Written.');
  await expect.poll(() => ann.texts.slice(2)).toEqual(['Written.', 're: Then lunch', 're: Then coffee']);
  expect(JSON.stringify(model.requests.at(-1))).not.toContain('what are you on');
});

test('/stop keeps what was written, and the model is told of it', async () => {
  const { model, ann, telegram } = await withAnn();
  async function* chunks() {
    yield { choices: [{ index: 0, delta: { role: 'assistant', content: 'Step one is flour.' } }] };
    await never();
  }
  model.script({ chunks: chunks() });
  ann.say('A recipe, please');
  await expect.poll(() => telegram.callsOf('sendMessageDraft').length).toBeGreaterThan(0);
  expect((await ann.ask('/stop')).text).toBe('Step one is flour.\n\nStopped.');
  await ann.ask('What was step one?');
  expect(JSON.stringify(model.requests.at(-1))).toContain('Step one is flour.');
});

test("the agent's choices become buttons, which can neither run a command nor answer a question", async () => {
  const { model, ann, telegram } = await withAnn();
  model.script('Which one?\n[Red] [/restart]', 'See the notes.\n[1] [2]');
  const offer = await ann.ask('Paint it');
  expect(offer.buttons.map(({ text }) => text)).toEqual(['Red', '/restart']);
  const answer = telegram.next(ann);
  ann.press(offer, '/restart');
  expect(await answer).toMatchObject({ text: 'See the notes.\n[1] [2]', buttons: [] });
  expect(lastSaid(model.requests.at(-1))).toBe('/restart');
});

test('a goal works in a topic of its own, once the turn that set it has ended, and the chat stays free', async () => {
  const { home, model, ann } = await withAnn();
  model.always((request) => (lastSaid(request).startsWith('Goal reminder') ? never() : echo(request)));
  model.script([['goal', { action: 'create', title: 'Move the blog', outcome: 'It is moved' }]], 'Started.');
  await ann.ask('Move my blog, however long it takes');
  await expect.poll(() => model.requests.length).toBe(3);
  expect(saidIn(model.requests[2])).toEqual([expect.stringContaining('Goal reminder')]);

  expect((await ann.ask('What time is it?')).text).toBe('re: What time is it?');
  expect(await names(home, 'list')).toEqual(['main', 'Goal: Move the blog']);
  await home.run('ask', '--topic', 'other', 'Hello');
  await home.run('topic', 'delete', 'other', '--yes');
  expect(await home.json('goal')).not.toHaveProperty('fault');
  await ann.ask('/stop');
  await expect
    .poll(async () => (await home.json('receipts')).map(({ status }) => status))
    .toContain('stopped');
});

test('a mistyped command is refused, and a skill or a sentence still reaches the agent', async () => {
  const { home, model } = await homeWithModel();
  home.write(
    'agents/main/skills/tides/SKILL.md',
    '---\nname: tides\ndescription: Tide times.\n---\nSay high.\n',
  );
  expect((await home.try('ask', '/stauts')).stderr).toContain('Did you mean /status?');
  expect((await home.try('ask', '/modle custom/x')).stderr).toContain('Did you mean /model?');
  expect((await home.try('ask', '/frobnicate')).stderr).toContain('There is no /frobnicate command.');
  expect(model.requests).toEqual([]);
  for (const text of ['/tides', '/tmp is full', '/etc/hosts']) expect(await home.run('ask', text)).toBe('ok');
});

test('a new agent is told to introduce itself once, and knows its model, its system and the channel', async () => {
  const { home, model, ann } = await withAnn();
  await home.run('ask', '--topic', 'script', 'Nobody is here');
  await ann.ask('Hello');
  await ann.ask('/topic other');
  await ann.ask('Hello again');
  expect(model.requests.map((request) => JSON.stringify(request).includes('first meeting'))).toEqual([
    false,
    true,
    false,
  ]);
  expect(model.requests[1].messages[0].content).toContain('You are the model custom/test, on Linux.');
  expect(model.requests[1].messages[1].content).toContain('via telegram');
});
