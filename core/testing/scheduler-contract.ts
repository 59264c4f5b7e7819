import { describe, expect, test } from 'vitest';
import type { Scheduler } from '../contracts/index.ts';
import type { PluginPackage } from '../kernel/index.ts';
import { DAY_MS, MINUTE_MS } from '../lib/clock.ts';
import { inlinePlugin, testKernel, type TestOptions } from './kernel.ts';

const SOON_MS = 100;
const PATIENCE_MS = 10_000;

/**
 * Declares the tests that every provider of `scheduler` must pass. `plugins` returns its plugin, and any that it
 * requires. They run on the real clock, and a scheduler may be up to ten seconds late.
 */
export function schedulerContract(name: string, plugins: () => PluginPackage[], options?: TestOptions): void {
  /** `wakes` has the time of each `wake`. */
  async function start(
    onWake?: (scheduler: Scheduler) => unknown,
  ): Promise<{ scheduler: Scheduler; wakes: number[] }> {
    const wakes: number[] = [];
    const listeners = { 'contract-wake': { event: 'wake' } } as const;
    const manifest = { api: '*', requires: { scheduler: '^2' }, contributes: { listeners } };
    const listener = inlinePlugin('contract', manifest, (ctx) =>
      ctx.add('listeners', 'contract-wake', () => {
        wakes.push(Date.now());
        return onWake?.(ctx.use('scheduler'));
      }),
    );
    const { kernel } = testKernel([...plugins(), listener], { ...options, role: 'gateway' });
    await kernel.load('listeners', 'contract-wake');
    return { scheduler: (await kernel.find('scheduler'))!, wakes };
  }

  async function expectWake(wakes: number[], at: number): Promise<void> {
    await expect.poll(() => wakes.at(-1) ?? 0, { timeout: PATIENCE_MS }).toBeGreaterThanOrEqual(at);
  }

  describe(`the ${name} scheduler keeps the contract`, () => {
    test.each([
      ['has come', SOON_MS],
      ['had passed already', -DAY_MS],
    ])('it wakes when the time %s', async (_, fromNowMs) => {
      const { scheduler, wakes } = await start();
      const at = Date.now() + fromNowMs;
      await scheduler.wakeAt(at, MINUTE_MS);
      await expectWake(wakes, at);
    });

    test.each([
      ['an earlier time', DAY_MS],
      ['a later time', 0],
    ])('a request for %s takes the place of the last one', async (_, firstMs) => {
      const { scheduler, wakes } = await start();
      const at = Date.now() + SOON_MS;
      await Promise.all([scheduler.wakeAt(Date.now() + firstMs, MINUTE_MS), scheduler.wakeAt(at, MINUTE_MS)]);
      await expectWake(wakes, at);
    });

    test.each([
      ['no time', undefined],
      ['a time that is too far off for one timer', Date.now() + 36_500 * DAY_MS],
    ])('it lets an idle claw rest after a request for %s', async (_, idleAt) => {
      const [idle, busy] = [await start(), await start()];
      await idle.scheduler.wakeAt(idleAt, MINUTE_MS);
      const at = Date.now() + SOON_MS;
      await busy.scheduler.wakeAt(at, MINUTE_MS);
      await expectWake(busy.wakes, at);
      expect(idle.wakes).toEqual([]);
    });

    test('it takes the next request while it is waking', async () => {
      let nextAt: number | undefined;
      const { scheduler, wakes } = await start((again) => {
        nextAt ??= Date.now() + SOON_MS;
        return again.wakeAt(Date.now() < nextAt ? nextAt : undefined, MINUTE_MS);
      });
      await scheduler.wakeAt(Date.now(), MINUTE_MS);
      await expectWake(wakes, 1);
      await expectWake(wakes, nextAt!);
    });
  });
}
