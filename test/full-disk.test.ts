import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { moveToSmallDisk, needsSmallDisk } from './support/small-disk.ts';
import { end, homeWithTelegram, lastSaid } from './support/telegram.ts';

needsSmallDisk();

const FULL = 'The disk is full, so claw can save nothing';

async function setUp() {
  const { home, model, telegram, ann, admit } = await homeWithTelegram();
  home.env.CLAW_GATEWAY_TOKEN = 'a-token-for-the-tests-of-a-full-disk';
  model.always((request) => `You said: ${lastSaid(request)}`);
  await admit(ann, '--owner');
  const disk = await moveToSmallDisk(home);

  async function post(url, content, stream = false) {
    const response = await fetch(`${url}/v1/chat/completions`, {
      method: 'POST',
      headers: { authorization: `Bearer ${home.env.CLAW_GATEWAY_TOKEN}` },
      body: JSON.stringify({ model: 'main', stream, messages: [{ role: 'user', content }] }),
    });
    return { status: response.status, body: await response.text() };
  }
  const refused = { status: 507, body: expect.stringContaining(FULL) };
  return { home, model, telegram, ann, disk, post, refused };
}

test('a full disk refuses each new message, loses none, and all goes on once there is room', async () => {
  const { home, model, telegram, ann, disk, post, refused } = await setUp();
  const gateway = await home.gateway();
  await ann.ask('Before');
  await expect.poll(async () => (await home.json('receipts'))[0].deliveries[0].status).toBe('delivered');
  disk.fill();

  ann.say('During');
  const stranger = telegram.user('Stranger');
  stranger.say('Hello?');
  expect(await home.try('ask', 'At the terminal')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(FULL),
  });
  expect(await post(gateway.url, 'Over HTTP')).toEqual(refused);
  expect(await post(gateway.url, 'Streamed', true)).toEqual(refused);
  expect((await home.try('doctor')).stdout).toContain('has 0 MiB free');

  // Telegram is asked again less and less often, and keeps the messages.
  const since = telegram.callsOf('getUpdates').length;
  await expect.poll(() => telegram.callsOf('getUpdates').length).toBeGreaterThan(since);
  const [before, last] = telegram.callsOf('getUpdates').slice(-2);
  expect(last.at - before.at).toBeGreaterThan(400);
  expect(telegram.updates).toHaveLength(2);
  expect(model.requests).toHaveLength(1);
  await expect.poll(() => ann.texts.slice(1)).toEqual([expect.stringContaining('My disk is full')]);
  expect(stranger.texts).toEqual([]);

  disk.makeRoom();
  await expect.poll(() => ann.texts).toContain('You said: During');
  expect(ann.texts).toHaveLength(3);
  expect((await post(gateway.url, 'After')).body).toContain('You said: After');
  expect(model.requests.map(lastSaid)).toEqual(['Before', 'During', 'After']);
  await expect.poll(() => telegram.updates).toEqual([]);
});

test('work that is under way when the disk fills ends once, and a message that went out is not doubted', async () => {
  const { home, model, telegram, ann, disk } = await setUp();
  const gateway = await home.gateway();
  model.script(() => (disk.fill(), 'An answer with no room.'));
  ann.say('Hello');
  await expect.poll(() => gateway.stderr).toMatch(/The queue of .* is tried again.*The disk is full/);

  telegram.once('sent', () => disk.fill());
  disk.makeRoom();
  await expect.poll(() => gateway.stderr).toMatch(/A message on telegram is tried again.*The disk is full/);

  disk.makeRoom();
  await expect
    .poll(() => home.json('receipts'), { interval: 300 })
    .toMatchObject([{ status: 'answered', deliveries: [{ status: 'delivered' }] }]);
  expect(ann.texts).toEqual(['You said: Hello']);
});

test('a gateway starts on a full disk, says so, and takes up its work once there is room', async () => {
  const { home, ann, disk, post, refused } = await setUp();
  disk.fill();
  ann.say('While it was down');
  expect(await home.try('ask', 'Hello')).toMatchObject({ code: 1, stderr: expect.stringContaining(FULL) });

  expect(JSON.parse((await home.try('doctor', '--json')).stdout)).toContainEqual({
    problem: expect.stringContaining('has 0 MiB free'),
    fix: expect.any(String),
  });

  const gateway = await home.gateway();
  expect(gateway.stderr).toContain(FULL);
  const handles = () => readdirSync(`/proc/${gateway.process.pid}/fd`).length;
  const atFirst = handles();
  for (let count = 0; count < 20; count++) expect(await post(gateway.url, 'Hello')).toEqual(refused);
  expect(handles()).toBeLessThan(atFirst + 10);

  disk.makeRoom();
  await expect.poll(() => ann.texts).toEqual(['You said: While it was down']);
  expect(await home.json('gateway', 'status')).toMatchObject({ ready: true, broken: [] });
  disk.fill();
  await end(gateway, 'SIGTERM');
  expect(gateway.process.exitCode).toBe(0);
});

test('a gateway whose output goes to a file on the full disk keeps running', async () => {
  const { home, disk } = await setUp();
  const inside = home.launcher;
  disk.fill();
  home.launcher = [...inside, 'sh', '-c', 'exec "$@" > "$0" 2>&1', `${home.dir}/output`];
  home.start(['gateway', 'start', '--foreground']);
  home.launcher = inside;
  await expect.poll(async () => (await home.try('gateway', 'status')).stdout).toContain('is running');
  expect(await home.run('gateway', 'stop')).toBe('The gateway has stopped.');
});
