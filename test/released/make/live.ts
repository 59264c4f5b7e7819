// What the owner, a guest and a group did with the running gateway.
import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { orders, textOf, USER_HOME } from '../surroundings.ts';
import { until, write } from './release.ts';

const PICTURE =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';

/** Has an agent make these calls, and resolves to their results. */
async function call(claw, agent, ...calls) {
  const results = await claw.run('ask', '--agent', agent, orders(...calls));
  console.log(`  ${results.slice(0, 300)}`);
  return results;
}

export async function pair(claw, { chat, ann, bob, family }) {
  chat.say('Hello');
  await until('an answer in the folder', () => chat.heard());
  for (const person of [ann, bob]) await person.ask('Hello');
  for (const person of [ann, bob]) {
    const [, code] = /pair approve (\w+)/.exec(person.texts[0]);
    await claw.run('pair', 'approve', code, ...(person === ann ? ['--owner'] : []));
  }
  await family.ask('/allow', { from: ann });
}

/** Says something on Telegram, and waits for the model's answer to it. */
async function tell(person, text, said) {
  const answers = () => person.texts.filter((each) => /^(Noted|Results)/.test(each)).length;
  const before = answers();
  person.say(text, said);
  await until(`an answer to ${text}`, () => answers() > before);
}

export async function remember(claw, { site }) {
  await call(
    claw,
    'main',
    ['memory', { action: 'add', target: 'user', text: 'Ann is vegetarian.' }],
    ['memory', { action: 'add', text: 'The gate code is 4711.' }],
    ['memory', { action: 'log', text: 'The plumber mended the boiler.' }],
    ['save_skill', { name: 'invoice', description: 'Writes an invoice.', instructions: 'Add 23% of VAT.' }],
  );
  await call(
    claw,
    'main',
    ['web_fetch', { url: `${site.url}/kettle` }],
    ['memory', { action: 'log', text: 'The shop sells a copper kettle.' }],
  );
}

/** Leaves the owner with an ended context, and a compacted one that holds two attachments. */
export async function converse(claw, { ann, bob, family }) {
  await claw.run('ask', 'My locker is number 319.');
  await claw.run('ask', '/new');
  for (const text of ['I fly to Lisbon on TP1353.', 'Packing list: socks. '.repeat(200), 'That is all.'])
    await claw.run('ask', text);
  console.log(await claw.run('ask', '/compact'));
  await tell(ann, 'My ticket', { file: { kind: 'document', name: 'ticket.txt', bytes: 'Seat 14C' } });
  await tell(ann, 'My cat', { file: { kind: 'photo', bytes: Buffer.from(PICTURE, 'base64') } });

  await tell(bob, 'My dog is called Rex.');
  const reminder = ['schedule', { text: 'Walk the dog', every: '30m' }];
  await tell(bob, orders(['memory', { action: 'add', text: 'Bob plays the oboe.' }], reminder));
  await tell(family, '@claw_test_bot Dinner is on Sunday.', { from: bob });
}

/** Each but `passport` has a run within its grace time, whenever a gateway starts. */
export async function addJobs(claw) {
  const add = (id, ...args) => claw.run('job', 'add', '--id', id, ...args);
  const often = ['--every', '30m'];
  write('.claw/agents/main/diary.txt', 'Dentist on Friday.\n');
  write('.claw/agents/main/HEARTBEAT.md', '- Do the ferns need water?\n');
  write('scripts/disk.sh', alert('The $1 is full, and the key has ${#DISK_KEY} letters'));

  await add('stretch', '--cron', '*/20 * * * *', 'Stretch your legs');
  await add('passport', '--at', '2124-01-01 09:00', 'Renew your passport');
  await add('paused', ...often, 'This one is paused');
  await claw.run('job', 'pause', 'paused');
  await add('isolated', ...often, '--kind', 'isolated', orders(['read', { path: '~/project/plan.txt' }]));
  await add('main', ...often, '--kind', 'main', orders(['read', { path: 'diary.txt' }]));
  await add('script', ...often, '--command', 'sh scripts/disk.sh disk', '--secret', 'DISK_KEY');
  const watch = ['--kind', 'watch', '--command', 'sh scripts/disk.sh cellar'];
  await add('watch', ...often, ...watch, 'Say what to throw away.');

  // The agent's own jobs have the rights of this moment, and so lack the folder that is granted next.
  const places = ['.', `${USER_HOME}/project`, `${USER_HOME}/library`, `${USER_HOME}/later`];
  const tries = places.map((place) => `touch ${place}/by-$1 2>/dev/null`).join('\n');
  write('.claw/agents/main/try.sh', `${tries}\n${alert('The $1 job has tried')}`);
  const task = orders(['shell', { command: 'sh try.sh turn' }]);
  await call(
    claw,
    'main',
    ['schedule', { kind: 'isolated', every: '30m', text: task }],
    ['schedule', { kind: 'script', every: '30m', command: 'sh try.sh script', text: 'Try the folders' }],
  );
  mkdirSync(join(USER_HOME, 'later'));
  await claw.run('grant', 'add', '--folder', 'later');
}

function alert(text) {
  return `echo "{\\"status\\":\\"degraded\\",\\"alert\\":\\"${text}\\"}"\n`;
}

function watchOf(name, source, detector) {
  return JSON.stringify({
    version: 1,
    name,
    sources: [{ id: 'source', ...source }],
    detectors: [{ id: 'detector', source: 'source', ...detector }],
    handlers: [{ id: 'tell', type: 'agent', agent: 'main', instruction: `This is the ${name} watch.` }],
    routes: [{ detector: 'detector', handler: 'tell' }],
  });
}

export async function startWatches(claw, { site, model }) {
  const files = { type: 'file.change' };
  write('invoices/first.pdf', 'An invoice');
  write('.claw/agents/main/drop/first.txt', 'A note');
  const definition = watchOf('drop', { type: 'file', root: 'drop', every: '1s' }, files);
  await call(claw, 'main', ['eyes', { action: 'start', definition }]);

  const http = (path) => ({ type: 'http', url: site.url + path, every: '1s' });
  const owners = [
    watchOf('invoices', { type: 'file', root: '~/invoices', every: '1s' }, files),
    watchOf('price', http('/kettle'), { type: 'page.change', selector: 'p.price' }),
    watchOf('posts', http('/feed'), { type: 'feed.entry' }),
    watchOf('clock', { type: 'schedule', every: '3s' }, { type: 'schedule.due' }),
  ];
  for (const text of owners) await claw.run('eyes', 'start', write('source/watch.json', text));
  await until('a tick', () => model.requests.some((each) => JSON.stringify(each).includes('schedule.due')));
}

export async function ringTheDoor(gateway, { chat }) {
  const headers = { authorization: 'Bearer made-up-door-token', 'x-delivery-id': 'first' };
  const { status } = await fetch(`${gateway}/hooks/door`, { method: 'POST', headers, body: 'Ding' });
  assert.equal(status, 202);
  await until('the door', () => chat.heard().includes('at the door'));
}

/** Leaves the agent `mover` waiting for a task of its goal. */
export async function beginGoal(claw) {
  await claw.run('agent', 'new', 'mover');
  const goal = (action, args) => ['goal', { action, ...args }];
  await call(
    claw,
    'mover',
    goal('create', { title: 'Move the blog', outcome: 'It is on the new server', criteria: ['It loads'] }),
    goal('plan', { content: 'First copy the posts, then point the domain.' }),
    goal('task', { task_id: 'dns', version: 0, title: 'Point the domain', status: 'blocked' }),
    goal('wait', { until: 'tasks' }),
  );
}

/** Leaves the agent `scholar` with one subagent that has ended, and one that waits for the model. */
export async function startSubagents(claw, { model, answer }) {
  await claw.run('agent', 'new', 'scholar');
  write('.claw/agents/scholar/paper.txt', 'Otters hold hands.\n');
  const spawn = (args) => call(claw, 'scholar', ['subagent', { tools: ['read'], ...args }]);
  await spawn({ label: 'reader', task: 'The password of the archive is marzipan.', wait: true });

  const task = `Take your time.\n${orders(['read', { path: 'paper.txt' }])}`;
  const held = Promise.withResolvers();
  model.always((request) => {
    if (!/^Take your time/m.test(textOf(request.messages.at(-1)))) return answer(request);
    held.resolve();
    return new Promise(() => {});
  });
  await spawn({ label: 'slow', task, wait: false });
  await held.promise;
}
