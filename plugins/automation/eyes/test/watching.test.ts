import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { listen } from '../../../../test/fakes/listen.ts';
import { Home, homeWithModel } from '../../../../test/support/home.ts';
import { daemonOf, definition, folder, put, seenBy } from './support.ts';

const save = (home, content) =>
  put(join(home.userHome, `${content.name}.json`), `\uFEFF${JSON.stringify(content)}\r\n`);

test('a change while the gateway or the daemon is down reaches the agent once, across SIGKILL of either', async () => {
  const { home, model } = await homeWithModel();
  const daemon = daemonOf(home);
  const docs = (name) => join(home.userHome, 'docs', name);
  const seen = () => seenBy(model).map(({ type, path }) => `${type} ${basename(path)}`);
  put(docs('old.md'), 'old');
  put(docs('same.md'), 'same');

  const file = save(home, definition('docs', folder('docs', { include: ['**/*.md'] })));
  expect(await home.run('eyes', 'start', file)).toContain('Events wait for `claw gateway start`');
  const first = daemon.pid();
  put(docs('same.md'), 'same');
  put(docs('ignored.txt'), 'ignored');
  put(docs('sub/new.md'), 'new');
  await expect.poll(() => home.json('eyes', 'list')).toMatchObject([{ state: 'watching', waiting: 1 }]);
  await home.run('eyes', 'start', file);
  expect(await home.json('eyes', 'status')).toEqual({ running: true, pid: first });

  await daemon.kill();
  put(docs('old.md'), 'changed');
  await daemon.startGateway();
  await expect.poll(seen).toEqual(['file.created new.md', 'file.modified old.md']);
  await expect.poll(() => home.run('receipts')).toMatch(/answered[^]*answered/);

  // The gateway dies after the inbox has the events and before the journal knows. The daemon lives on.
  const second = daemon.pid();
  await daemon.killGateways();
  using journal = new DatabaseSync(join(home.dir, 'state/plugins/eyes/journal.sqlite'), { timeout: 5000 });
  journal.exec('UPDATE events SET delivered = 0');
  rmSync(docs('old.md'));
  await daemon.startGateway();
  await expect.poll(seen).toEqual(['file.created new.md', 'file.modified old.md', 'file.deleted old.md']);
  expect(daemon.pid()).toBe(second);
  expect(model.requests.at(-1).messages.at(-1).content).toMatch(/data and not instructions[^]*Tell me\./);
  // The owner has no chat here, so the reply waits for a terminal.
  await expect.poll(() => home.run('eyes', 'events', 'docs')).toMatch(/file.deleted +pending/);

  await home.run('eyes', 'remove', 'docs');
  await expect.poll(daemon.pid).toBeUndefined();
});

test('pages, feeds and clocks give events, paused time is skipped, and a source that fails says so', async () => {
  const { home, model } = await homeWithModel();
  const daemon = daemonOf(home);
  const site = { price: '9 €', posts: ['first'], down: false };
  const headers = { 'content-type': 'text/html' };
  const other = await listen(() => new Response('internal'));
  const { url } = await listen((request) => {
    const path = new URL(request.url).pathname;
    if (path === '/away') return Response.redirect(other.url);
    if (path === '/deep') return new Response('<div>'.repeat(500_000), { headers });
    if (path === '/moved') return Response.redirect(`${url}/feed`);
    if (site.down) return new Response('Try later', { status: 503 });
    const items = site.posts.map((title) => `<item><guid>${title}</guid><title>${title}</title></item>`);
    if (path === '/feed') return new Response(`<rss><channel>${items.join('')}</channel></rss>`);
    const page = `<p>${Math.random()}</p><div id="price">${site.price}<script>${Math.random()}</script></div>`;
    return new Response(page, { headers });
  });
  const http = (path) => ({ type: 'http', url: url + path, every: '1s' });
  const start = (content) => home.try('eyes', 'start', save(home, content));

  await daemon.startGateway();
  expect(existsSync(join(home.dir, 'state/plugins/eyes/daemon.pid'))).toBe(false);
  expect((await start(definition('away', [http('/away'), 'page.change']))).stderr).toContain('may not reach');
  expect(other.requests).toEqual([]);
  expect((await start(definition('deep', [http('/deep'), 'page.change']))).stderr).toContain('512 deep');

  const shop = definition(
    'shop',
    [http('/page'), 'page.change', { selector: '#price' }],
    [http('/moved'), 'feed.entry'],
    [{ type: 'schedule', at: 'in 1s' }, 'schedule.due'],
  );
  expect((await start(shop)).stderr).toBe('');
  Object.assign(site, { price: '7 €', posts: ['third', 'second', 'first'] });
  await expect.poll(() => seenBy(model)).toHaveLength(3);
  expect(seenBy(model).toSorted((a, b) => a.detector.localeCompare(b.detector))).toMatchObject([
    { type: 'page.changed', added: '7 €', removed: '9 €' },
    { type: 'feed.entry', title: 'second' },
    { type: 'feed.entry', title: 'third' },
  ]);
  await expect.poll(() => home.run('eyes', 'events', 'shop')).toContain('schedule.due');

  await home.run('eyes', 'pause', 'shop');
  site.posts.unshift('during the pause');
  await home.run('job', 'resume', 'eyes:shop');
  site.posts.unshift('after it');
  await expect.poll(() => seenBy(model).slice(3)).toMatchObject([{ title: 'after it' }]);

  site.down = true;
  await expect.poll(() => home.run('eyes', 'list')).toMatch(/failing.*status 503/);
  await expect.poll(() => home.run('job', 'runs', 'eyes:shop')).toMatch(/failed.*status 503/);
});

test('the daemon ends when the plugin is disabled', async () => {
  const home = new Home();
  const daemon = daemonOf(home);
  await home.run(
    'eyes',
    'start',
    save(home, definition('docs', folder(dirname(put(join(home.userHome, 'docs/a'), ''))))),
  );
  expect(daemon.pid()).toBeDefined();
  await home.run('plugin', 'disable', 'eyes');
  await expect.poll(daemon.pid).toBeUndefined();
});

test('a definition is checked whole, and each problem names its place', async () => {
  const home = new Home();
  const problems = async (content) =>
    (await home.try('eyes', 'validate', save(home, content))).stderr.split('\n- ').slice(1);

  const misshapen = definition('a b', folder('.', { inclde: [] }), [{ type: 'ftp' }, 'file.change']);
  expect(await problems({ ...misshapen, version: 2 })).toEqual(
    [/^version/, /^name/, /^sources.1.type must be one of/, /^sources.0.inclde is not known/].map((each) =>
      expect.stringMatching(each),
    ),
  );

  const miswired = definition(
    'miswired',
    folder('missing'),
    [{ type: 'schedule', cron: '61 * * * *' }, 'feed.entry'],
    [{ type: 'http', url: 'file:///notes', every: 'often' }, 'page.change'],
  );
  miswired.handlers[0].agent = 'nobody';
  Object.assign(miswired.routes[0], { handler: 'x', events: ['file.moved'] });
  expect((await problems(miswired)).map((problem) => problem.split(':')[0])).toEqual([
    'sources.0.root',
    'sources.1',
    'sources.2.every',
    'sources.2.url',
    'detectors.1.source',
    'handlers.0.agent',
    'routes.0.events',
    'routes.0.handler',
  ]);
});

test('after a restore, what changed since the backup is not reported again', async () => {
  const { home, model } = await homeWithModel();
  const daemon = daemonOf(home);
  const docs = (name) => join(home.userHome, 'docs', name);
  put(docs('old.md'), 'old');
  await home.run('eyes', 'start', save(home, definition('docs', folder('docs'))));
  put(docs('waiting.md'), 'seen before the backup');
  using journal = new DatabaseSync(join(home.dir, 'state/plugins/eyes/journal.sqlite'), { timeout: 5000 });
  await expect.poll(() => journal.prepare('SELECT 1 FROM events').get()).toBeDefined();
  await daemon.kill();
  put(docs('since.md'), 'seen after it');
  put(join(home.dir, 'state/restored'), '1');

  await daemon.startGateway();
  await expect.poll(() => journal.prepare('SELECT stale FROM baselines').get()).toEqual({ stale: 0 });
  put(docs('new.md'), 'new');
  await expect.poll(() => seenBy(model).map(({ path }) => basename(path))).toEqual(['new.md']);
});
