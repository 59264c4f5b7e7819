// The triggers as the `schedule` tool and `claw job add` use them.
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { modelError } from '@claw/core/lib';
import { tempDir } from '@claw/core/testing';
import { expect, test, vi } from 'vitest';
import { listen } from '../../../../test/fakes/listen.ts';
import { allText, freezeTime, newest, startGateway, until } from '../../../../test/support/automation.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';
import { put } from './support.ts';

async function start() {
  const shop = { price: 40, posts: ['first'] };
  const site = await listen((request) => {
    const items = shop.posts.map((title) => `<item><title>${title}</title></item>`).join('');
    const page = `<h1>Kettle</h1><p>${shop.price} euros</p>`;
    const body = request.url.endsWith('/feed') ? `<rss><channel>${items}</channel></rss>` : page;
    return new Response(body, { headers: { 'content-type': 'text/html' } });
  });
  freezeTime('2030-01-01T00:00:00Z');
  const claw = await startGateway({ plugins: [bundledPlugin('eyes')], config: { heartbeatMinutes: 0 } });

  /** Moves the clock on to whatever is next due for the job, and waits for all that follows. */
  async function next(id) {
    const { nextAt } = claw.jobs.get(id);
    vi.advanceTimersByTime(nextAt - Date.now());
    await until(() => claw.jobs.get(id).nextAt > nextAt);
    await claw.idle();
    await setImmediate();
  }
  return { claw, site, shop, next };
}

test('one flat call and one question watch a page, and its alert outlasts a model that is down', async () => {
  const { claw, site, shop, next } = await start();
  const text = 'Tell me if the price has dropped.';
  claw.script([['schedule', { trigger: 'page', target: `${site.url}/kettle`, text }]], 'I will.');
  await claw.say('Watch the kettle');
  await until(() => claw.sent.length > 0);
  expect(claw.texts()[0]).toContain(new URL(site.url).host);
  expect(site.requests).toEqual([]);
  await claw.ask(`/approve ${/\/deny (\w+)/.exec(claw.texts()[0])[1]}`);
  const { id } = claw.jobs.list().find(({ when }) => when.trigger === 'page');
  expect(await claw.cli('job list')).toContain(`when ${site.url}/kettle changes`);

  await next(id);
  expect([site.requests.length, claw.requests.length]).toEqual([2, 2]);

  shop.price = 30;
  claw.script(modelError('refused', 'No credit.'), 'It is 30 euros now.');
  await next(id);
  await next(id);
  expect(allText(claw.requests.at(-1))).toMatch(/"added":"30 euros","removed":"40 euros"/);
  expect(claw.requests.at(-1).tools).toMatchObject([{ name: 'message' }]);
  expect(allText(claw.requests.at(-1))).not.toContain('only stored');
  expect(claw.texts().at(-1)).toBe('It is 30 euros now.');
  expect(await claw.runs(id)).toMatchObject([
    { status: 'answered', delivery: 'delivered' },
    { status: 'failed' },
  ]);

  await claw.cli('grant revoke', [], { host: new URL(site.url).host });
  const looks = site.requests.length;
  await next(id);
  expect((await claw.runs(id))[0].detail).toContain('claw grant add --host');
  expect(site.requests).toHaveLength(looks);
});

test('the kind "watch" with a trigger wakes the agent as the tool says, and it may stay silent', async () => {
  const { claw, site, shop, next } = await start();
  claw.policy.grant('main', { kind: 'host', value: new URL(site.url).host });
  const job = { kind: 'watch', text: 'Tell me if it is under 20 euros.' };
  expect(await claw.call('schedule', { ...job, every: '1h' })).toContain('give trigger and target');
  const page = { trigger: 'page', target: site.url, settings: { selector: 'p' } };
  expect(await claw.call('schedule', { ...job, ...page })).toMatch(/isolated.*every 15m/);

  const before = claw.sent.length;
  shop.price = 30;
  claw.script('HEARTBEAT_OK');
  await next(claw.jobs.list().at(-1).id);
  expect(allText(claw.requests.at(-1))).toMatch(/reply with just HEARTBEAT_OK.*30 euros/s);
  expect(claw.sent).toHaveLength(before);
});

test('claw job add watches a feed and a folder, and refuses what cannot be watched', async () => {
  const { claw, site, shop, next } = await start();
  const folder = tempDir();
  await claw.addJob('feed', 'What is new?', { trigger: 'feed', target: `${site.url}/feed`, every: '1d' });
  await claw.addJob('files', 'What came?', { trigger: 'file', target: '.', set: ['include=*.pdf'] }, folder);

  for (const name of ['bill.pdf', 'note.txt']) put(join(folder, name), name);
  await next('files');
  expect(newest(claw.requests[0])).toMatch(/file\.created.*bill\.pdf.*What came\?$/s);
  expect(newest(claw.requests[0])).not.toContain('note.txt');

  await claw.cli('job remove', ['files']);
  shop.posts.unshift('second');
  await next('feed');
  expect(newest(claw.requests[1]).match(/"title":"\w+"/g)).toEqual(['"title":"second"']);

  const refused = [
    ['page', 'file:///notes', 'must begin with http'],
    ['feed', `${site.url}/kettle`, 'not an RSS or Atom feed'],
    ['file', join(folder, 'bill.pdf'), 'is not a folder'],
    ['file', join(claw.home, 'state'), 'cannot be watched'],
  ];
  for (const [trigger, target, problem] of refused)
    await expect(claw.addJob('bad', 'Look', { trigger, target })).rejects.toThrow(problem);
});
