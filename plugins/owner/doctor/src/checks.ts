import type { Context, Finding } from '@claw/core';
import { isDiskFull, messageOf, within } from '@claw/core/lib';
import type manifest from './manifest.ts';

/** @limit The time that one of the doctor's checks may take. */
const MAX_CHECK_MS = 15_000;

/** Runs every plugin's checks. One that fails or hangs is a finding itself. */
export async function runChecks(ctx: Context<typeof manifest>): Promise<Finding[]> {
  const host = ctx.use('host');
  /** Whether the check's own plugin is disabled, or it failed only since another one is. */
  const isBroken = (name: string, error: unknown): boolean =>
    ctx
      .list('checks')
      .some(({ problem, ...each }) => problem && (each.name === name || messageOf(error).endsWith(problem)));
  async function run(name: string, plugin: string): Promise<Finding[]> {
    try {
      return await within(
        MAX_CHECK_MS,
        async () => (await ctx.load('checks', name))(),
        'it did not finish in time',
      );
    } catch (error) {
      // The host's check reports both.
      if (isBroken(name, error) || isDiskFull(error)) return [];
      const problem = `The ${name} check could not run: ${messageOf(error)}`;
      return [{ problem, fix: `See what it logged: claw gateway logs --plugin ${plugin}` }];
    }
  }

  // The host's check names the plugins that cannot start, so it waits until the others have tried.
  const { own = [], others = [] } = Object.groupBy(ctx.list('checks'), ({ plugin }) =>
    plugin === 'claw' ? 'own' : 'others',
  );
  const theirs = await Promise.all(others.map(({ name, plugin }) => run(name, plugin)));
  const hosts = await Promise.all(own.map(({ name, plugin }) => run(name, plugin)));
  return [...hosts, ...theirs]
    .flat()
    .map(({ problem, fix }) => ({ problem: host.redact(problem), fix: host.redact(fix) }));
}
