import type { Context } from '@claw/core';
import type { Fetcher } from './fetch.ts';
import type manifest from './manifest.ts';
import { search } from './search.ts';
import { chooseService } from './services.ts';

export default function start(ctx: Context<typeof manifest>): void {
  let fetcher: Promise<Fetcher> | undefined;
  ctx.add('tools', 'web_fetch', async (args, call) => {
    fetcher ??= import('./fetch.ts').then((module) => new module.Fetcher(ctx));
    return (await fetcher).fetch(args, call);
  });
  ctx.add('tools', 'web_search', (args, call) => search(ctx, args, call));

  ctx.add('checks', 'web-search', async () => {
    const choice = chooseService(ctx);
    return 'problem' in choice && Object.keys(ctx.config.webSearch).length > 0 ? [choice] : [];
  });
}
