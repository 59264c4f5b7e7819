import { renameSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { listen } from '../../../../test/fakes/listen.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { callTools, toolResults } from '../../../../test/support/script.ts';
import { homeOnWire } from '../../../../test/support/wire.ts';
import { daemonOf, definition, folder, put, seenBy } from './support.ts';

const start = (content): [string, object] => [
  'eyes',
  { action: 'start', definition: JSON.stringify(content) },
];
const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test("an agent's watch sees only what the agent may see, also after a link is swapped in or a grant is revoked", async () => {
  const { home, model } = await homeWithModel();
  const daemon = daemonOf(home);
  const site = await listen(() => new Response('page'));
  const page = [{ type: 'http', url: site.url }, 'page.change'] as never;
  const at = (path) => join(home.userHome, path);
  const seen = () => seenBy(model).map(({ path }) => basename(path));
  put(at('other/secret.txt'), 'secret');
  home.write('agents/main/drop/first.txt', 'first');
  home.write('agents/work/AGENTS.md', '');
  await daemon.startGateway();

  const foreign = definition('foreign', folder('drop'));
  foreign.handlers[0].agent = 'work';
  const refused = [
    definition('outside', folder(at('other'))),
    definition('state', folder('../../state')),
    definition('home', folder('../..')),
    definition('page', page),
    definition('hasty', [{ type: 'schedule', every: '5s' }, 'schedule.due']),
    foreign,
  ];
  expect(
    await callTools(home, model, start(definition('drop', folder('drop'))), ...refused.map(start)),
  ).toEqual(
    matching(
      /^Watching/,
      /grant add --read/,
      /cannot be watched/,
      /cannot be granted/,
      /grant add --host/,
      /at least 1m/,
      /only to you/,
    ),
  );
  expect(site.requests).toEqual([]);

  // Links lead nowhere, whether they lie in the folder or take its place.
  const drop = join(home.workspace, 'drop');
  symlinkSync(at('other'), join(drop, 'folder-link'));
  symlinkSync(at('other/secret.txt'), join(drop, 'file-link'));
  put(join(drop, 'second.txt'), 'second');
  await expect.poll(seen).toEqual(['second.txt']);
  renameSync(drop, `${drop}-old`);
  symlinkSync(at('other'), drop);
  await expect.poll(() => home.run('eyes', 'list')).toMatch(/failing.*is now a link/);

  // A granted folder that holds claw's home does not show it, though its state changes all the time.
  const { host } = new URL(site.url);
  await home.run('grant', 'add', '--read', home.userHome, '--host', host);
  const wide = [definition('wide', folder('~')), definition('page', page)];
  for (const each of wide) {
    await home.run('ask', '/new');
    expect(await callTools(home, model, start(each))).toEqual(matching(/^Watching/));
  }
  put(at('third.txt'), 'third');
  await expect.poll(seen).toEqual(['second.txt', 'third.txt']);
  await expect.poll(() => home.run('receipts')).not.toMatch(/running/);

  // The grants go while no gateway runs, and the daemon has seen a change that must now reach nobody.
  await daemon.killGateways();
  put(at('fourth.txt'), 'fourth');
  await expect.poll(() => home.run('eyes', 'events', 'wide')).toMatch(/waiting.*fourth/);
  const fetches = site.requests.length;
  await home.run('grant', 'revoke', '--read', home.userHome, '--host', host);
  using journal = new DatabaseSync(join(home.dir, 'state/plugins/eyes/journal.sqlite'), { timeout: 5000 });
  expect(journal.prepare('SELECT 1 FROM baselines').all(), 'what the daemon still looks at').toHaveLength(1);
  await daemon.startGateway();
  expect(await home.run('eyes', 'list')).toMatch(/page +paused.*may no longer[^]*wide +paused +main +0/);
  expect((await home.try('eyes', 'resume', 'wide')).stderr).toContain('needs a lasting grant');
  expect(site.requests).toHaveLength(fetches);
  expect(seen()).toEqual(['second.txt', 'third.txt']);
});

test("a watch needs approval after untrusted content, and a guest or the agent cannot touch the owner's", async () => {
  const { home, model, owner, guest } = await homeOnWire({ sharedTools: ['eyes'] });
  const daemon = daemonOf(home);
  const clock = (name) => definition(name, [{ type: 'schedule', cron: '0 9 * * *' }, 'schedule.due']);
  const results = () => toolResults(model.requests.at(-1));
  await daemon.startGateway();
  await home.run('eyes', 'start', put(join(home.userHome, 'own.json'), JSON.stringify(clock('own'))));

  model.script([start(clock('guests'))], 'No.');
  await guest.ask('Watch this.');
  expect(results()).toEqual(matching(/only for the owner/));

  model.script(
    [start(clock('own')), ['eyes', { action: 'remove', name: 'own' }], ['eyes', { action: 'list' }]],
    'No.',
  );
  await owner.ask('Tidy up.');
  expect(results()).toEqual(matching(/Another watch/, /no watch "own"/, /^\[\]$/));

  for (const [answer, name] of [
    ['/deny', 'refused'],
    ['/approve', 'allowed'],
  ]) {
    model.script([start(clock(name))], `Done: ${name}.`);
    const question = await owner.ask('A forwarded message.', { untrusted: true });
    expect(question).toMatch(/0 9 \* \* \*[^]*text that you did not write/);
    await owner.send(`${answer} ${/\/deny (\w+)/.exec(question)[1]}`);
    await expect.poll(owner.texts).toContain(`Done: ${name}.`);
  }
  expect(await home.json('eyes', 'list')).toMatchObject([
    { name: 'allowed', by: 'main' },
    { name: 'own', by: 'owner' },
  ]);

  // Its turns can message the owner and do nothing else, and the owner hears its reply.
  const once = definition('once', [{ type: 'schedule', at: 'in 1s' }, 'schedule.due']);
  const calls = [
    ['message', { text: 'It is time.' }],
    ['eyes', { action: 'list' }],
  ];
  model.script([start(once)], 'Started.', calls, 'The tea is ready.');
  await owner.ask('/new Tell me in a second.');
  await expect.poll(() => owner.texts().slice(-2)).toEqual(matching(/^It is time/, /^The tea is ready/));
  expect(results()[1]).toContain('There is no tool "eyes"');
  expect(JSON.stringify(model.requests.at(-1))).not.toContain('Tell me in a second.');
});

test("an agent's schedule follows that agent's own time zone", async () => {
  const { home, model } = await homeWithModel({
    timeZone: 'Europe/Paris',
    agents: { main: { timeZone: 'Asia/Tokyo' } },
  });
  daemonOf(home);
  await callTools(
    home,
    model,
    start(definition('daily', [{ type: 'schedule', cron: '0 9 * * *' }, 'schedule.due'])),
  );
  expect(await home.json('eyes', 'list')).toMatchObject([
    { definition: { sources: [{ timeZone: 'Asia/Tokyo' }] } },
  ]);
});

test('the question about a watch is a few plain lines', async () => {
  const { home, model, owner } = await homeOnWire();
  const site = await listen(() => new Response('page'));
  await daemonOf(home).startGateway();
  model.script([start(definition('page', [{ type: 'http', url: site.url }, 'page.change']))], 'Done.');
  expect(await owner.ask('Watch it')).toContain(
    `\nName: page\nWatches: ${site.url}, every 15m\nThen: Tell me.\n`,
  );
});
