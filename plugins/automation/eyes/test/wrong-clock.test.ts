import { join } from 'node:path';
import { DAY_MS } from '@claw/core/lib';
import { expect, test, vi } from 'vitest';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { daemonOf, definition, put } from './support.ts';

test('a clock watch follows a clock that went back, and a single tick is not spent on one that is far ahead', async () => {
  const home = new InProcessHome();
  daemonOf(home);
  // The command runs in this process, and the daemon under the machine's own clock.
  async function startUnder(days, name, ...sources) {
    const watch = definition(name, ...sources.map((each) => [{ type: 'schedule', ...each }, 'schedule.due']));
    vi.useFakeTimers({ now: Date.now() + days * DAY_MS, toFake: ['Date'], shouldAdvanceTime: true });
    await home
      .run('eyes', 'start', put(join(home.userHome, 'watch.json'), JSON.stringify(watch)))
      .finally(() => vi.useRealTimers());
  }
  const ticking = async (name) =>
    (await home.json('eyes', 'events', name)).map(({ event }) => event.detector);

  await startUnder(-365, 'forward', { at: 'in 30d' }, { every: '1d' });
  await startUnder(365, 'back', { every: '1s' });
  await expect.poll(() => ticking('back')).toEqual(['d0']);
  expect(await ticking('forward')).toEqual(['d1']);
});
