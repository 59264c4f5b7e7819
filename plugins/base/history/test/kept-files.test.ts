import { existsSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DAY, startGateway } from '../../../../test/support/automation.ts';

const KIB = 1024;

function bytesIn(folder: string): number {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return files.reduce((sum, { parentPath, name }) => sum + statSync(join(parentPath, name)).size, 0);
}

async function start() {
  const claw = await startGateway({ config: { keptFilesMiB: 1 } });
  function save(id, daysAgo = 0) {
    const conversation = claw.history.open({
      id,
      agent: 'main',
      audience: id === 'owner' ? 'private' : 'shared',
    });
    const { path } = claw.history.saveFile(conversation, 'photo.jpg', Buffer.alloc(100 * KIB));
    utimesSync(path, new Date(Date.now() - daysAgo * DAY), new Date(Date.now() - daysAgo * DAY));
    return path;
  }
  return { claw, save, kept: () => bytesIn(join(claw.home, 'files')) };
}

function setClock(ms: number) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => void vi.useRealTimers());
}

test("a guest who keeps sending files is held to the limit, and pushes out neither the owner's nor another guest's", async () => {
  const { claw, save, kept } = await start();
  const others = [...Array.from({ length: 6 }, () => save('owner', 300)), save('quiet guest', 300)];
  await claw.cli('pair add', ['app', 'bo']);
  const files = Array.from({ length: 20 }, () => ({
    name: 'big.bin',
    load: async () => Buffer.alloc(100 * KIB),
  }));
  await claw.ask('Look.', { from: 'bo', files });

  expect(claw.texts()[0]).toMatch(/big\.bin did not come through: .*keptFilesMiB: 1/);
  expect(kept()).toBe(1000 * KIB);
  expect(others.every((path) => existsSync(path))).toBe(true);

  // The flood gives way to the next guest, and to the owner.
  expect([save('new guest'), save('owner')].every((path) => existsSync(path))).toBe(true);
  expect(kept()).toBe(1000 * KIB);
});

test("a chat's older files make room for its new ones", async () => {
  const { save, kept } = await start();
  const [oldest] = Array.from({ length: 10 }, (_, index) => save('group', 10 - index));
  setClock(DAY);
  const newest = save('group');
  expect([existsSync(oldest), existsSync(newest), kept()]).toEqual([false, true, 1000 * KIB]);
});

test("the owner loses the oldest first and never today's, also after a clock that was a year ahead", async () => {
  const { claw, save } = await start();
  const paths = [-365, 9, ...Array(9).fill(0)].map((daysAgo) => save('owner', daysAgo));
  const nextYear = new Date(Date.now() + 365 * DAY);
  utimesSync(join(claw.home, 'state/plugins/history/cache/trimmed'), nextYear, nextYear);
  paths.push(save('owner'));
  await expect
    .poll(() => paths.map((path) => existsSync(path)))
    .toEqual([false, false, ...Array(10).fill(true)]);
});
