import { existsSync } from 'node:fs';
import type { CliRun, Context } from '@claw/core';
import { need } from '@claw/core/lib/system';
import type { Holder } from './holder.ts';
import type manifest from './manifest.ts';
import { Place } from './place.ts';

const COMMANDS = ['start', 'validate', 'list', 'events', 'pause', 'resume', 'remove', 'status'] as const;

// Nothing more is loaded in a home that has never had a watch.
export default function start(ctx: Context<typeof manifest>): void {
  const place = new Place(ctx.use('host'), ctx.dataDir());
  let opening: Promise<Holder> | undefined;
  const holder = (): Promise<Holder> =>
    (opening ??= import('./holder.ts').then(({ open }) => open(ctx, place)));

  ctx.add('daemons', 'eyes', async () => {
    if (existsSync(place.journal)) (await holder()).attend();
  });
  ctx.add('listeners', 'unhandled-events', async (receipt) =>
    (await import('./delivery.ts')).reportUnhandled(await need(ctx, 'outbox'), receipt),
  );
  ctx.add('tools', 'eyes', async (args, call) => (await holder()).tool(args, call));
  for (const name of COMMANDS)
    ctx.add('cli', `eyes ${name}`, async (run: CliRun) =>
      run.print(await (await holder()).command(name, run)),
    );
  ctx.add('cli', 'eyes daemon', async () => (await import('./daemon.ts')).runDaemon(place));
}
