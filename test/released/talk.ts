// People go on talking to the agent, and it goes on knowing and reaching what it did.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Released } from './open.ts';
import { orders, textOf } from './surroundings.ts';

/** Has an agent make these calls for its owner, and resolves to their results. */
export const call = ({ home }: Released, agent, ...calls) =>
  home.run('ask', '--agent', agent, orders(...calls));

/** Resolves to the first request to the model whose newest message holds all these words, as text. */
export async function requestWith({ model }: Released, ...words): Promise<string> {
  const find = () =>
    model.requests.find(({ messages }) => words.every((word) => textOf(messages.at(-1)).includes(word)));
  await expect.poll(find, { message: `a request with ${words.join(' and ')}` }).toBeDefined();
  return JSON.stringify(find().messages);
}

export async function ownerIsKnown(claw: Released) {
  const { ann, home } = claw;
  ann.say('Where was I?');
  const request = await requestWith(claw, 'Where was I?');
  for (const known of ['flies to Lisbon on TP1353', 'My ticket', 'is vegetarian', 'gate code is 4711'])
    expect(request).toContain(known);
  expect(request).toContain('data:image/png;base64,');
  expect(request).not.toMatch(/number 319|Packing list|called Rex|copper kettle/);
  await expect.poll(() => ann.texts).toContain('Noted.');

  const [path] = /\/[^\s"\\]*\/ticket\.txt/.exec(request);
  expect(await call(claw, 'main', ['read', { path }])).toContain('Seat 14C');
  expect(await home.run('history', 'search', 'locker')).toContain('number 319');
}

export async function othersAreKeptApart(claw: Released) {
  const { bob, family, stranger, model } = claw;
  stranger.say('Let me in');
  bob.say('What is my dog called?');
  family.say('@claw_test_bot When is dinner?', { from: bob });
  const [guests, groups] = [
    await requestWith(claw, 'my dog called'),
    await requestWith(claw, 'When is dinner'),
  ];
  for (const known of ['Bob plays the oboe', 'called Rex']) expect(guests).toContain(known);
  expect(groups).toContain('Dinner is on Sunday');
  expect(guests + groups).not.toMatch(/4711|vegetarian|TP1353/);
  for (const chat of [bob, family]) await expect.poll(() => chat.texts).toContain('Noted.');
  await expect.poll(() => stranger.texts.join()).toContain('pair approve');
  expect(JSON.stringify(model.requests)).not.toContain('Let me in');
}

export async function memoryIsFoundAndGrows(claw: Released) {
  const search = (text) => call(claw, 'main', ['memory', { action: 'search', text }]);
  await call(claw, 'main', ['memory', { action: 'log', text: 'The plumber sent his bill.' }]);
  const found = await search('plumber');
  expect(found).toContain('mended the boiler');
  expect(found).toContain('sent his bill');
  expect(await search('copper')).toMatch(/untrusted[^]*sells a copper kettle/);
  expect(await search('locker')).toContain('number 319');
  expect(await search('oboe')).not.toContain('Bob plays');
}

export async function grantsHold(claw: Released) {
  const { home, site } = claw;
  const port = await claw.vacate('granted');
  const user = home.userHome;
  const command = `cat ${user}/library/book.txt; touch ${user}/project/new
    curl -s ${site.url}/kettle; git config user.email`;
  const results = await call(
    claw,
    'main',
    ['shell', { command: 'printenv HOME', host: true }],
    ['shell', { command }],
    ['shell', { command: `python3 -m http.server -b 127.0.0.1 ${port}`, background: true }],
  );
  expect(results).toContain(`Results: ${user}\n`);
  expect(results).toMatch(/Call me Ishmael[^]*<h1>Kettle[^]*ann@example\.com/);
  expect(userFile(claw, 'project/new')).toBe('');
  const served = () => fetch(`http://127.0.0.1:${port}/diary.txt`).then((page) => page.text());
  await expect.poll(served).toContain('Dentist on Friday');
}

/** The owner may be asked here, and gives no answer. */
export async function grantsHaveNotWidened(claw: Released) {
  const command = `cd ${claw.home.userHome}; touch library/new; cat scripts/disk.sh library/book.txt`;
  const results = await call(claw, 'main', ['shell', { command }]);
  expect(results).toContain('Call me Ishmael');
  expect(results).not.toContain('degraded');
  expect(userFile(claw, 'library/new')).toBeUndefined();
}

export async function goalGoesOn(claw: Released) {
  const { home, restored } = claw;
  const goal = (...words) => home.run('goal', ...words, '--agent', 'mover');
  const [id] = /goal-\w+/.exec(await goal('status'));
  const task = `agents/mover/.goals/${id}/tasks/dns.json`;
  if (restored) await goal('resume');

  claw.model.always((request) =>
    request.messages.at(-1).role === 'user' && textOf(request.messages[0]).includes('agents/mover')
      ? [
          ['goal', { action: 'plan' }],
          ['goal', { action: 'complete', summary: 'The blog has moved.' }],
        ]
      : claw.answer(request),
  );
  home.write(task, home.read(task).replace('blocked', 'completed'));
  await expect.poll(claw.chat.heard).toContain('The blog has moved.');
  expect(await goal('status')).toContain('State: completed');
  await expect
    .poll(() => JSON.stringify(claw.model.requests))
    .toMatch(/"role":"tool"[^}]*First copy the posts/);
}

export async function subagentsGoOn(claw: Released) {
  // One that was at work in a backup may have finished since.
  if (!claw.restored) await requestWith(claw, '(slow)', 'Otters hold hands');
  const [id] = /sub-\w+(?=.*reader)/.exec(await claw.home.run('ask', '--agent', 'scholar', '/subagents'));
  const task = `Once more.\n${orders(['read', { path: 'paper.txt' }], ['write', { path: 'x', content: 'x' }])}`;
  const result = await call(claw, 'scholar', ['subagent', { action: 'followup', id, task, wait: true }]);
  expect(result).toContain('Otters hold hands');
  expect(existsSync(join(claw.home.dir, 'agents/scholar/x'))).toBe(false);
  const own = claw.model.requests.findLast(({ messages }) => /^Once more/m.test(textOf(messages.at(-1))));
  expect(JSON.stringify(own.messages)).toContain('marzipan');
  expect(own.tools.map((tool) => tool.function.name)).toEqual(['read']);
}

export const userFile = ({ home }: Released, path) =>
  existsSync(join(home.userHome, path)) ? readFileSync(join(home.userHome, path), 'utf8') : undefined;
