// What ran by itself under the release runs by itself now, with the rights that it had.
import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { expect } from 'vitest';
import { fire } from '../fakes/crontab.ts';
import { put } from '../support/sandbox.ts';
import type { Released } from './open.ts';
import { requestWith, userFile } from './talk.ts';

async function heard({ chat }: Released, ...texts) {
  for (const text of texts) await expect.poll(chat.heard).toContain(text);
}

export async function jobsRun(claw: Released) {
  const { home, restored, bob } = claw;
  const jobs = (await home.json('job', 'list')).filter(({ source }) => !source);
  expect(jobs).toHaveLength(10);
  const repeating = jobs.filter(({ id }) => !['paused', 'passport'].includes(id));
  // The clock catches up on each of them, but not after a restore.
  if (restored) for (const { id } of repeating) await home.run('job', 'run', id);

  await heard(
    claw,
    '⏰ Stretch your legs',
    'Paint the shed',
    'Dentist on Friday',
    'The disk is full, and the key has 16 letters',
    'The turn job has tried',
    'The script job has tried',
  );
  await requestWith(claw, 'The cellar is full', 'Say what to throw away');
  await expect.poll(() => bob.texts).toContain('⏰ Walk the dog');
  for (const job of ['turn', 'script']) {
    const places = ['.claw/agents/main', 'project', 'library', 'later'];
    const written = places.filter((place) => userFile(claw, `${place}/by-${job}`) !== undefined);
    expect(written, `what the agent's ${job} job may write`).toEqual(places.slice(0, 2));
  }

  expect(claw.chat.heard()).not.toMatch(/passport|is paused/);
  expect(await home.run('job', 'list')).toMatch(/passport.*2124-01-01 09:00/);
  await home.run('job', 'run', 'passport');
  await heard(claw, '⏰ Renew your passport');
}

export async function watchesFire(claw: Released) {
  const { home, site, model, restored } = claw;
  const seen = (name) =>
    model.requests
      .map(({ messages }) => JSON.stringify(messages.at(-1)))
      .filter((text) => text.includes(`This is the ${name} watch`))
      .join();
  let changes = 0;
  function change() {
    changes++;
    site.price++;
    site.posts.unshift(`Post ${changes}`);
    put(join(home.userHome, `invoices/new-${changes}.pdf`), 'Another invoice');
    home.write(`agents/main/drop/new-${changes}.txt`, 'Another note');
  }
  const silent = () => ['drop', 'invoices', 'price', 'posts', 'clock'].filter((name) => !seen(name));

  change();
  // After a restore, the first look of each watch reports nothing.
  const again = restored ? setInterval(change, 1200) : undefined;
  await expect
    .poll(silent)
    .toEqual([])
    .finally(() => clearInterval(again));
  expect(seen('drop')).toMatch(/file\.created.*new-\d+\.txt/);
  expect(seen('invoices')).toMatch(/file\.created.*new-\d+\.pdf/);
  expect(seen('price')).toMatch(/page\.changed.*\d+ euros/);
  expect(seen('posts')).toMatch(/feed\.entry.*Post \d/);
  expect(seen('clock')).toContain('schedule.due');
  expect(seen('drop') + seen('invoices') + seen('posts')).not.toMatch(/first\.(txt|pdf)|The first post/);
}

export async function hooksAndHeartbeatRun(claw: Released, gateway: string) {
  const post = async (name, body, headers) =>
    (await fetch(`${gateway}/hooks/${name}`, { method: 'POST', body, headers })).status;
  const ring = (id, body) =>
    post('door', body, { authorization: 'Bearer made-up-door-token', 'x-delivery-id': id });
  await ring('first', 'A repeated delivery');
  expect(await ring('second', 'Dong')).toBe(202);
  const signature = createHmac('sha256', 'made-up-build-secret').update('Build 7 failed').digest('hex');
  expect(await post('builds', 'Build 7 failed', { 'x-hub-signature-256': `sha256=${signature}` })).toBe(202);

  // A beat that comes due while the jobs keep the conversation busy is skipped.
  await claw.home.run('heartbeat', 'run');
  await heard(claw, 'The gateway is up.', 'The ferns are dry.', 'Someone is at the door.');
  await requestWith(claw, 'Build 7 failed', 'Tell me about failed builds');
  expect(JSON.stringify(claw.model.requests)).not.toContain('A repeated delivery');
  await expect.poll(() => userFile(claw, 'replies.jsonl')).toContain('Where was I?');
}

export async function fleetWorks(claw: Released) {
  const { home, crontab, restored } = claw;
  expect(await home.run('fleet', 'health')).toMatch(/news +ok[^]*shopping +ok/);
  await home.run('job', 'run', 'shopping:weekly-plan');
  await requestWith(claw, 'Suggest three dinners');

  // The crontab is not in a backup.
  if (restored) await home.run('cron', 'sync');
  const line = crontab.lines().find((each) => each.includes('shopping digest'));
  expect(await fire(line.replace(' --if-due', ''), home.userHome)).toEqual({ code: 0, mail: '' });
  await home.run('cron', 'run', 'news', 'digest');
  await home.run('cron', 'run', 'main', 'morning-brief');
  await heard(claw, 'To buy: oat milk, lemons.', 'Top story: Trams run late all week.');

  put(join(home.userHome, 'fleet/shopping/TOOLS.md'), 'Use the new scales.\n');
  await home.run('deploy', 'fleet/shopping', '--yes-updates');
  expect(home.read('agents/shopping/TOOLS.md')).toBe('Use the new scales.\n');
}
