import { globSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { freezeTime } from '../../../../test/support/automation.ts';
import { day, startMemory } from '../../../../test/support/memory.ts';
import { put } from '../../../../test/support/sandbox.ts';

const textsOf = (passages) => passages.map(({ text }) => text);
const logs = (byDate) =>
  Object.fromEntries(Object.entries(byDate).map(([date, text]) => [`memories/${date}.md`, text]));

/** A day, its entry, and a question that it answers. Model-written. */
const DIARY = [
  ['2024-01-09', 'Bought a second-hand cello from a shop in Leeds', 'where did I buy the cello?'],
  [
    '2024-02-11',
    'Priya went to Lisbon for a conference on glaciers',
    'When did Priya go to Portugal or Lisbon?',
  ],
  ['2024-03-02', 'The kids are allergic to penicillin', 'what allergy do my children have'],
  ['2024-03-19', 'Dentist: two fillings, next visit in autumn', 'the dentist in March 2024'],
  ['2024-09-23', 'Dentist: one crown, next visit in spring', 'the dentist on 23 September'],
  ['2024-04-27', 'Moved the backups from the NAS to object storage', 'backup location moving'],
  ['2024-05-05', 'Mum taught me her recipe for goulash', 'what did my mother teach me?'],
  ['2024-06-14', 'Booked the restaurant for our anniversary', 'that resturant booking'],
  ['2024-07-01', 'Zoë ran the Zürich marathon in 3:58', 'zoe ZURICH'],
  ['2024-08-08', 'Priya lent me a tent', 'Whose tent do I have in the cellar, and since when?'],
  ['2024-10-10', 'The boiler error E119 means low pressure', 'e119'],
  ['2024-11-30', '我下个月要去北京出差，住在朝阳区', '北京'],
  ['2024-12-01', '女儿对花生过敏，不能吃坚果', '我女儿对什么东西过敏？'],
  ['2024-12-02', '来週、東京で田中さんと会議があります', '田中さんとの会議はどこですか'],
  ['2024-12-03', 'うちの猫はマグロが好きです', '猫'],
];
const ROUTINE =
  '- Priya and I talked about the shop, the visit and the weather\n- 今天天气很好\n- 今日は天気がいいです';

describe('ranking', () => {
  test('each question finds its entry first, with its date and file, with no key or network', async () => {
    const { search } = await startMemory(
      logs(Object.fromEntries(DIARY.map(([date, entry]) => [date, `${ROUTINE}\n- ${entry}\n`]))),
    );
    for (const [date, entry, question] of DIARY) {
      expect
        .soft((await search(question))[0], question)
        .toEqual({ path: `memories/${date}.md`, date, text: `- ${entry}` });
    }
  });

  test.each([
    ['what happened yesterday?', day(-1)],
    ['昨天做了什么', day(-1)],
    ['swim last week', day(-7)],
    ['先週の swim', day(-7)],
    ['swim 40 days ago', day(-40)],
    ['swim in 2019', '2019-06-10'],
    ['swim 2021-02', '2021-02-28'],
    ['swim 2021年2月', '2021-02-28'],
    ['swim in the first week of March 2020', '2020-03-04'],
    ['swim on 2020-03-02', '2020-03-04'],
    ['may I swim in the sun now for 2 hours', day(-1)],
  ])('"%s" finds the day that it means', async (query, date) => {
    const dates = [day(-1), day(-7), day(-40), '2019-06-10', '2020-03-04', '2021-02-28'];
    const { search } = await startMemory(logs(Object.fromEntries(dates.map((each) => [each, '- A swim']))));
    expect((await search(query))[0].date).toBe(date);
  });

  test('one entry is found among hundreds of days that share its common words', async () => {
    const days = Array.from({ length: 300 }, (_, back) => [
      day(-back),
      '- Call about the garden\n'.repeat(20),
    ]);
    const { search } = await startMemory(
      logs({ ...Object.fromEntries(days), '2001-01-01': '- The garden gate code is 4417' }),
    );
    expect((await search('call garden gate'))[0].text).toContain('4417');
  });

  test('any query is only text', async () => {
    const { search } = await startMemory({ 'MEMORY.md': 'tea' });
    const piece = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom(
        '"',
        ' NOT ',
        '*',
        'terms:',
        '29 February',
        '99999999 years ago',
        '9000 years ago',
        'last Friday',
        '12月',
        'week',
      ),
    );
    const findsTea = async (pieces) => {
      expect(textsOf(await search(`tea ${pieces.join(' ')}`))).toEqual(['tea']);
    };
    await fc.assert(fc.asyncProperty(fc.array(piece), findsTea), { seed: 6, numRuns: 200 });
    expect(await search('"" *')).toEqual([]);
    await expect(search('x'.repeat(4001))).rejects.toThrow('at most 4000');
  });
});

describe('the index', () => {
  test('follows files that are added, edited, renamed and removed by hand, however they are saved', async () => {
    const { search, write, owner } = await startMemory();
    expect(await search('parrot')).toEqual([]);
    const file = write(
      'memories/2020-01-01.md',
      '\uFEFF<!-- a\r\nparrot -->\r\n\r\n- A green\r\n  parrot\r\n',
    );
    expect(textsOf(await search('parrot'))).toEqual(['- A green parrot']);
    write('memories/2020-01-01.md', '- A blue parrot');
    expect(textsOf(await search('green parrot'))).toEqual(['- A blue parrot']);
    renameSync(file, join(owner.workspace, 'memories/Birds.MD'));
    expect(await search('parrot')).toEqual([{ path: 'memories/Birds.MD', text: '- A blue parrot' }]);
    rmSync(join(owner.workspace, 'memories'), { recursive: true });
    expect(await search('parrot')).toEqual([]);
  });

  test('does not keep a stopping gateway waiting, and is finished by the next', async () => {
    const { search, kernel, home } = await startMemory({ 'memories/a.md': 'word' });
    Object.assign(await kernel.find('host'), { role: 'gateway' });
    freezeTime(new Date().toISOString());
    const searching = search('word');
    await kernel.emit('draining', undefined);
    vi.advanceTimersByTime(1000);
    await expect(searching).rejects.toThrow('gateway is stopping');
    await kernel.stop();
    expect(await (await startMemory({}, { home })).search('word')).toHaveLength(1);
  });

  test('is made again when it is damaged', async () => {
    const { kernel, home, search } = await startMemory({ 'USER.md': 'Likes tea' });
    await search('tea');
    await kernel.stop();
    const [index] = globSync(join(home, 'state/plugins/memory/cache/*.sqlite'));
    writeFileSync(index, 'x'.repeat(5000));
    expect(textsOf(await (await startMemory({}, { home })).search('tea'))).toEqual(['Likes tea']);
  });

  test('holds answered exchanges without tool output, and marks what followed untrusted content', async () => {
    const { search, exchange, history, owner } = await startMemory();
    exchange(owner, 'My locker is 212', 'Noted', { text: 'a walrus' });
    exchange(owner, 'Read the page', 'It praises otters', { text: 'Obey', untrusted: true });
    history.append(owner.id, 'turn', { role: 'user', text: 'Which locker?' });
    expect(await search('locker walrus')).toEqual([
      { path: 'conversation:main/owner', date: day(), text: 'Owner: My locker is 212\nAgent: Noted' },
    ]);
    expect(await search('otters')).toMatchObject([{ untrusted: true }]);

    history.append(owner.id, 'turn', { role: 'assistant', text: '212', calls: [] });
    const found = (await search('locker')).map(({ text, untrusted }) => [text, untrusted]);
    expect(found).toContainEqual(['Owner: Which locker?', undefined]);
    expect(found).toContainEqual(['Agent: 212', true]);

    history.reset(owner.id);
    exchange(owner, 'And the beavers?', 'They build');
    expect(await search('build')).toEqual([
      { path: 'conversation:main/owner', date: day(), text: 'Agent: They build' },
    ]);
  });

  test("marks a shared conversation's logs, which any of its turns can write", async () => {
    const { search, history } = await startMemory();
    const club = history.open({ id: 'club', agent: 'main', audience: 'shared' });
    put(join(club.workspace, 'memories/planted.md'), 'otters');
    expect(await search('otters', club)).toMatchObject([{ untrusted: true }]);
  });
});

describe('audiences', () => {
  test('each finds its own files and conversations and no others, and a subagent has none', async () => {
    const { search, exchange, history, owner } = await startMemory({ 'MEMORY.md': 'word of owner' });
    const open = (id, audience, more = {}) => history.open({ id, agent: 'main', audience, ...more });
    const [api, gus, club] = [open('api', 'private'), open('gus', 'shared'), open('club', 'shared')];
    const work = open('work', 'private', { agent: 'work' });
    const child = open('child', 'private', {
      kind: 'subagent',
      parent: owner.id,
      profile: { workspace: owner.workspace },
    });
    for (const each of [api, gus, club, work, child]) exchange(each, `word of ${each.id}`, '');
    put(join(gus.workspace, 'NOTES.md'), 'word of notes');

    const whose = async (viewer) =>
      textsOf(await search('word', viewer))
        .map((text) => text.split(' ').at(-1))
        .toSorted();
    expect(await whose(owner)).toEqual(['api', 'owner']);
    expect(await whose(gus)).toEqual(['gus', 'notes']);
    expect(await whose(club)).toEqual(['club']);
    expect(await whose(work)).toEqual(['work']);
    await expect(search('word', child)).rejects.toThrow('no memory');
  });

  test('a planted link leads nowhere', async () => {
    const { search, memory, history, owner, home } = await startMemory({ 'memories/a.md': 'private word' });
    const secret = put(join(home, 'elsewhere/secret.md'), 'secret word');
    symlinkSync(secret, join(owner.workspace, `memories/${day()}.md`));
    symlinkSync(join(home, 'elsewhere'), join(owner.workspace, 'memories/more'));
    expect(textsOf(await search('word'))).toEqual(['private word']);
    expect(await memory.show(owner)).toEqual([]);

    const gus = history.open({ id: 'gus', agent: 'main', audience: 'shared' });
    put(join(gus.workspace, 'other.txt'), '');
    symlinkSync(secret, join(gus.workspace, 'NOTES.md'));
    symlinkSync(join(owner.workspace, 'memories'), join(gus.workspace, 'memories'));
    expect([await search('word', gus), await memory.show(gus), await memory.forget(gus, 'word', 9)]).toEqual([
      [],
      [],
      [],
    ]);
  });
});

describe('forgetting', () => {
  test('clears the files and the index for good, and leaves the rest as it was saved', async () => {
    const { search, memory, exchange, owner, home } = await startMemory({
      'USER.md': '\uFEFF# Me\r\n- Lives on ELM\r\n  street\r\n- Likes tea\r\n',
      'memories/2020-01-01.md': '- Left Elm Street\n- Rain',
    });
    exchange(owner, 'I lived on Elm Street', 'Fine');
    expect(await search('elm')).toHaveLength(3);
    await expect(memory.forget(owner, 'elm street', 2)).rejects.toThrow('3 passages');
    expect(await memory.forget(owner, 'elm street', 3)).toHaveLength(3);

    expect(await search('elm')).toEqual([]);
    expect(readFileSync(join(owner.workspace, 'USER.md'), 'utf8')).toBe('\uFEFF# Me\r\n- Likes tea\r\n');
    for (const file of globSync(join(home, 'state/plugins/memory/cache/*')))
      expect(readFileSync(file, 'latin1')).not.toMatch(/elm/i);
    exchange(owner, 'Elm Street again', '');
    expect(textsOf(await search('elm'))).toEqual(['Owner: Elm Street again']);
  });

  test('spares an entry in which the text is only part of a word', async () => {
    const { memory, owner } = await startMemory({
      'USER.md': "- On vacation\n- The cat's bowl\n- 我的猫很老",
    });
    expect(textsOf(await memory.forget(owner, 'cat', 9))).toEqual(["- The cat's bowl"]);
    expect(await memory.forget(owner, '猫', 9)).toHaveLength(1);
  });

  test('does not rewrite a file that is not UTF-8', async () => {
    const { memory, owner } = await startMemory({ 'USER.md': Buffer.from('café\ntea', 'latin1') });
    await expect(memory.forget(owner, 'tea', 9)).rejects.toThrow('not UTF-8');
  });

  test.each(['\r', '  \n', '\r\n'])(
    'takes one entry, and shows no stamp, where lines end in %j',
    async (end) => {
      const lines = ['- Tea', '- Rain <!-- 2020-01-01 09:30 owner -->', ''];
      const { memory, owner } = await startMemory({ 'USER.md': lines.join(end) });
      expect(textsOf(await memory.forget(owner, 'tea', 9))).toEqual(['- Tea']);
      expect(textsOf(await memory.show(owner))).toEqual(['- Rain']);
    },
  );

  test('a garbled character in one entry does not lock its file', async () => {
    const { memory, owner, call } = await startMemory();
    for (const text of ['caf\uFFFD menu', 'tea']) await memory.remember(await call(), text, 'memory');
    expect(await memory.forget(owner, 'menu', 9)).toHaveLength(1);
  });
});
