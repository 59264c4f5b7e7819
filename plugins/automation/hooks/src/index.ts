import type { Check, Context } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { fireForEnding, listen, problemWith } from './events.ts';
import type manifest from './manifest.ts';

type Target = { agent?: string; channel?: string };

export default function start(ctx: Context<typeof manifest>): void {
  const { hooks, webhooks } = ctx.config;

  function misdirected(what: string, { agent = 'main', channel }: Target): Awaited<ReturnType<Check>> {
    try {
      ctx.use('chat').conversation({ agent });
      ctx.use('errands').ownerAddress(agent, channel);
      return [];
    } catch (error) {
      return [{ problem: `${what} cannot run.`, fix: messageOf(error) }];
    }
  }

  const check: Check = async () => [
    ...hooks.flatMap((hook, index) => misdirected(`Hook ${index + 1}`, hook)),
    ...Object.entries(webhooks).flatMap(([name, webhook]) => misdirected(`The webhook "${name}"`, webhook)),
    ...hooks.flatMap((hook, index) => {
      const problem = problemWith(hook);
      return problem
        ? { problem: `Hook ${index + 1} ${problem}.`, fix: 'Change it under `hooks` in config.yaml.' }
        : [];
    }),
    ...Object.entries(webhooks).flatMap(([name, { tokenEnv, signingSecretEnv }]) => {
      const problem = `The webhook "${name}" has no secret, so it refuses every caller.`;
      const secrets = [tokenEnv, signingSecretEnv].flatMap((secret) => secret ?? []);
      if (secrets.length === 0) return { problem, fix: 'Give it a tokenEnv or a signingSecretEnv.' };
      return secrets.flatMap((secret) =>
        ctx.secrets.get(secret) ? [] : { problem, fix: `Run \`claw secret set ${secret}\`.` },
      );
    }),
  ];

  ctx.add('checks', 'hooks', check);
  ctx.add('routes', 'POST /hooks/:name', async (request) =>
    (await import('./webhooks.ts')).receive(ctx, request),
  );
  ctx.add('listeners', 'ending-hooks', (receipt) => fireForEnding(ctx, receipt));
  ctx.add('daemons', 'hooks', async () => {
    for (const { problem, fix } of await check()) ctx.log.warn(`${problem} ${fix}`);
    if (hooks.length > 0) listen(ctx);
  });
}
