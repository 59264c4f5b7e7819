// The `hooks` and `webhooks` of config.yaml, as jobs.
import type { Context, Finding } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import type { Job, Task } from '@claw/jobs';
import { split } from 'shlex';
import type manifest from './manifest.ts';

export type Ctx = Context<typeof manifest>;
export type Hook = Ctx['config']['hooks'][number];

/** The gateway waits for the hooks on `stop`, and has little time. */
const MAX_STOP_SECONDS = 15;

export function syncJobs(ctx: Ctx): void {
  ctx.use('jobs').sync('hooks', listJobs(ctx));
}

/** It leaves out what can never run, which `findProblems` reports. */
export function listJobs(ctx: Ctx): Job[] {
  const host = ctx.use('host');
  const hooks = ctx.config.hooks.flatMap((hook, index): Job | [] => {
    if (findFlaw(hook)) return [];
    return {
      id: `hook:${index + 1}`,
      agent: hook.agent ?? 'main',
      when: { trigger: 'event', on: hook.on },
      run: describeTask(hook, host.home),
      to: { owner: true, channel: hook.channel },
      runsIn: { name: `hook/${index + 1}` },
      attempts: 1,
    };
  });
  const webhooks = Object.entries(ctx.config.webhooks).map(([name, { agent, prompt, channel }]): Job => ({
    id: `webhook:${name}`,
    agent,
    when: { trigger: 'webhook', name },
    run: { action: 'turn', text: prompt },
    to: { owner: true, channel },
    rights: { origin: 'external' },
    runsIn: { name: `webhook/${name}` },
    attempts: 1,
  }));
  return [...hooks, ...webhooks].filter(({ agent }) => host.agents().includes(agent));
}

export function findProblems(ctx: Ctx): Finding[] {
  const hooks = ctx.config.hooks.flatMap((hook, index): Finding[] => {
    const name = `Hook ${index + 1}`;
    const flaw = findFlaw(hook);
    if (flaw) return [{ problem: `${name} ${flaw}.`, fix: 'Change it under `hooks` in config.yaml.' }];
    return checkDestination(ctx, name, hook);
  });
  const webhooks = Object.entries(ctx.config.webhooks).flatMap(([key, webhook]) => {
    const name = `The webhook "${key}"`;
    const problem = `${name} has no secret, so it refuses every caller.`;
    const secrets = [webhook.tokenEnv, webhook.signingSecretEnv].flatMap((secret) => secret ?? []);
    const fixes = secrets.flatMap((secret) =>
      ctx.secrets.get(secret) ? [] : `Run \`claw secret set ${secret}\`.`,
    );
    if (secrets.length === 0) fixes.push('Give it a tokenEnv or a signingSecretEnv.');
    return [...checkDestination(ctx, name, webhook), ...fixes.map((fix) => ({ problem, fix }))];
  });
  return [...hooks, ...webhooks];
}

/** Why a hook can never run, to follow its name. */
export function findFlaw({ on, command, prompt }: Hook): string | undefined {
  if (!command && !prompt) return 'needs a command or a prompt';
  if (on === 'stop' && prompt) return 'cannot have a prompt, since the gateway is stopping';
  try {
    return command && !split(command)[0] ? 'has an empty command' : undefined;
  } catch (error) {
    return `has a command that cannot be read: ${messageOf(error)}`;
  }
}

function describeTask({ on, command, prompt, secrets }: Hook, cwd: string): Task {
  if (!command) return { action: 'turn', text: prompt };
  const timeoutSeconds = on === 'stop' ? MAX_STOP_SECONDS : undefined;
  const script = { argv: split(command), cwd, secrets, owners: true, timeoutSeconds };
  return { action: prompt ? 'watch' : 'script', script, text: prompt ?? command };
}

function checkDestination(ctx: Ctx, name: string, target: Pick<Hook, 'agent' | 'channel'>): Finding[] {
  const { agent = 'main', channel } = target;
  try {
    ctx.use('chat').conversation({ agent });
    ctx.use('chat').ownerAddress(agent, channel);
    return [];
  } catch (error) {
    return [{ problem: `${name} cannot run.`, fix: messageOf(error) }];
  }
}
