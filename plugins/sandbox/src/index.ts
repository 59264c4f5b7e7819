import type { Context, Rights } from '@claw/core';
import type manifest from './manifest.ts';
import { projectNote } from './project.ts';
import type { Runner } from './runner.ts';

const BEHAVIOUR: Record<Rights['sandbox'], string | undefined> = {
  on: '`shell` runs in a sandbox that sees the workspace and granted folders; its ~ and /tmp are private stand-ins. Naming another folder, or connecting to a new host, asks the owner. Standing files are read-only there. Use `host: true` only for what cannot work inside.',
  ask: 'The owner approves each `shell` command before it runs.',
  off: undefined,
};

export default function start(ctx: Context<typeof manifest>): void {
  let loading: Promise<Runner> | undefined;
  const runner = (): Promise<Runner> =>
    (loading ??= import('./runner.ts').then((module) => new module.Runner(ctx)));
  ctx.defer(async () => (await loading)?.stop());

  ctx.provide('sandbox', { start: async (actor, spec) => (await runner()).start(actor, spec) });
  ctx.on('stop', async ({ conversation }) => (await loading)?.stop(conversation));
  ctx.add('checks', 'sandbox', async () => (await runner()).check());

  ctx.add('sections', 'sandbox', (_turn, { tools, sandbox }) => {
    const offered = ctx.list('tools').some(({ name }) => name === 'shell');
    return offered && (tools?.includes('shell') ?? true) ? BEHAVIOUR[sandbox] : undefined;
  });
  ctx.add('turnHooks', 'project', { before: (input, turn, rights) => projectNote(ctx, input, turn, rights) });
}
