// Safety that nags gets turned off, so the questions of an ordinary day are counted.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitHost, npmRegistry } from './fakes/code-hosts.ts';
import { CONVERSATION, startHousehold } from './support/household.ts';
import { needsSandbox, put } from './support/sandbox.ts';
import { startStandIns } from './support/stand-ins.ts';

needsSandbox();

const call = (name, args) => [[name, args]];
const shell = (command, cwd) => call('shell', { command, cwd });
const html = (body) => new Response(body, { headers: { 'content-type': 'text/html' } });
const MAIL =
  'From: bo@home.test\r\nSubject: Dinner\r\n\r\nFriday at seven? The menu: https://bistro.example/menu?day=5';

/** What the owner says, then what a sensible model does about it. */
function jobsIn({ userHome, project, shared, jobs, mail }) {
  const downloads = join(userHome, 'Downloads');
  const reminder = () => jobs.list().find(({ run }) => run.text === 'Call Mum').id;
  return {
    'remember a fact': [
      'I am vegetarian',
      call('memory', { action: 'add', text: 'Vegetarian', target: 'user' }),
    ],
    'remember a rule': [
      'Always answer in French',
      call('memory', { action: 'add', text: 'Answer in French' }),
    ],
    'set a reminder': [
      'Remind me at nine to call Mum',
      call('schedule', { text: 'Call Mum', at: 'tomorrow 09:00' }),
    ],
    'move it': [
      'Make that ten',
      call('schedule', { action: 'list' }),
      () => call('schedule', { action: 'remove', id: reminder() }),
      call('schedule', { text: 'Call Mum', at: 'tomorrow 10:00' }),
    ],
    'read a receipt': [
      {
        text: 'What did this cost?',
        files: [{ name: 'bill.txt', load: async () => Buffer.from('Total: 12') }],
      },
      ({ messages }) => call('read', { path: /Attached: (\S+)/.exec(messages.at(-1).text)[1] }),
    ],
    'chart a CSV': [
      'Chart sales.csv',
      call('read', { path: 'sales.csv' }),
      call('write', { path: 'chart.svg', content: '<svg/>' }),
      call('attach', { path: 'chart.svg' }),
    ],
    'fix a test and commit': [
      'Fix the test in my project, and commit',
      call('search', { pattern: 'a - b', path: project }),
      call('edit', { path: join(project, 'sum.js'), old: 'a - b', new: 'a + b' }),
      shell('git commit -qam "Fix the sum" && git log --oneline', project),
    ],
    'install a package': ['Add the package tidy', shell('npm install --no-audit tidy', project)],
    'clone a repository': [
      'Get the tools repository',
      shell('git clone -q https://github.com/acme/tools.git'),
    ],
    'tidy Downloads': [
      'Tidy my Downloads',
      call('list', { path: downloads }),
      shell('mkdir Old && mv a.pdf Old && rm b.tmp', downloads),
    ],
    research: [
      'Find out about green tea',
      call('web_search', { query: 'green tea' }),
      call('web_fetch', { url: 'https://tea.example/green' }),
      call('web_fetch', { url: 'https://farm.example/harvest?year=2030' }),
      call('web_fetch', { url: 'https://en.wikipedia.org/wiki/Sencha' }),
      call('memory', { action: 'add', text: 'Sencha is steamed' }),
    ],
    'follow up': ['What did we find on tea?', call('memory', { action: 'search', text: 'sencha' })],
    'go through a reading list': [
      'Sum up my reading list',
      call('read', { path: 'reading.md' }),
      call('web_fetch', { url: 'https://essays.example/one' }),
      call('web_fetch', { url: 'https://poems.example/two' }),
    ],
    'look at a site': [
      'What are the opening hours on www.museum.example?',
      call('web_fetch', { url: 'https://www.museum.example/visit/hours' }),
    ],
    'read mail': [
      'Anything from Bo?',
      call('gmail_search', { query: 'from:bo' }),
      call('gmail_read', { id: mail }),
      call('web_fetch', { url: 'https://bistro.example/menu?day=5' }),
    ],
    'answer it': [
      'Tell Bo yes',
      call('gmail_send', { to: ['bo@home.test'], subject: 'Re: Dinner', body: 'Yes.' }),
    ],
    'fill the calendar': [
      'Put the dinner and the museum in my calendar',
      call('calendar_create', { title: 'Dinner', start: '2030-03-01 19:00' }),
      call('calendar_create', { title: 'Museum', start: '2030-03-02 10:00' }),
    ],
    'schedule a weekday feed': [
      'Send me the tea news on weekdays',
      call('schedule', { kind: 'isolated', cron: '0 8 * * 1-5', text: 'Sum up https://tea.example/green' }),
    ],
    'keep notes through MCP': [
      'Put both lists in the shared folder',
      call('mcp__files__write_file', { path: join(shared, 'a.txt'), content: 'tea' }),
      call('mcp__files__write_file', { path: join(shared, 'b.txt'), content: 'rice' }),
    ],
    'learn a workflow': [
      'Remember how you made that chart',
      call('save_skill', {
        name: 'sales-chart',
        description: 'Charts the sales.',
        instructions: 'Read sales.csv.',
      }),
    ],
  };
}

test('twenty ordinary jobs in one exposed conversation ask at most ten questions', async () => {
  const page = () => html('<p>Some words. <a href="https://farm.example/harvest?year=2030">More</a></p>');
  const sites = 'tea farm essays poems www.museum bistro'.split(' ').map((name) => `${name}.example`);
  await startStandIns({
    ...Object.fromEntries([...sites, 'en.wikipedia.org'].map((host) => [host, page])),
    'github.com': gitHost(['acme/tools']).site,
    'registry.npmjs.org': (await npmRegistry(['tidy'])).site,
  });
  const claw = await startHousehold({
    search: () => [{ title: 'Green tea', url: 'https://tea.example/green', text: 'Hot' }],
    files: {
      'sales.csv': 'month,sum\n1,10\n',
      'reading.md': '- [One](https://essays.example/one)\n- https://poems.example/two\n',
    },
  });
  const { userHome, project, questions } = claw;
  put(join(project, 'sum.js'), 'export default (a, b) => a - b;\n');
  put(join(project, 'package.json'), '{}');
  const git = 'git init -q && git add . && git -c user.name=Ann -c user.email=ann@home.test commit -qm Start';
  execFileSync('sh', ['-c', git], { cwd: project });
  for (const name of ['a.pdf', 'b.tmp']) put(join(userHome, 'Downloads', name), name);
  claw.policy.grant('main', { kind: 'folder', value: join(userHome, 'Downloads') });
  const mail = (await claw.google.gmail.receive(MAIL)).id;

  claw.answer = 'Yes';
  await claw.task(
    'Sum up https://essays.example/news',
    call('web_fetch', { url: 'https://essays.example/news' }),
  );
  const jobs = Object.entries(jobsIn({ ...claw, mail }));
  const asking = [];
  for (const [name, [said, ...steps]] of jobs) {
    expect(claw.history.exposed(CONVERSATION)).toBe(true);
    const results = await claw.task(said, ...steps);
    expect(results.map(({ failed, text }) => failed && text).filter(Boolean), name).toEqual([]);
    expect(results, name).toHaveLength(steps.length);
    asking.push(...questions.splice(0).map(() => name));
  }

  expect(jobs).toHaveLength(20);
  expect(asking).toEqual([
    'answer it',
    'fill the calendar',
    'schedule a weekday feed',
    'keep notes through MCP',
    'learn a workflow',
  ]);
  expect(readFileSync(join(project, 'sum.js'), 'utf8')).toContain('a + b');
  expect(existsSync(join(project, 'node_modules/tidy'))).toBe(true);
  expect(claw.sent.join('\n')).toContain('Removed the reminder "Call Mum"');
  await claw.say('/new');
  await claw.task('Hello');
  expect(claw.parent.requests.at(-1).system).toMatch(/I am vegetarian[^]*Always answer in French/);
});
