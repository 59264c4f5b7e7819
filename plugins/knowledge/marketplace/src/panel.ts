import type { PanelBlock, PanelRequest } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { type Ctx, find } from './market.ts';

const HOW =
  'To install a skill, ask for it by name in the chat or run `claw skill install NAME`. Either shows what it asks for first.';

/** Opening it asks no registry anything. */
export async function panel(ctx: Ctx, { query }: PanelRequest): Promise<PanelBlock[]> {
  if (!query)
    return [
      {
        type: 'list',
        rows: [],
        empty: 'Search for what a skill should do. Your words go to your registries.',
      },
    ];
  const hits = await find(ctx, query, { limit: 20 });
  const rows = hits.map(({ name, description }) => ({
    title: oneLine(name, 100),
    text: oneLine(description, 300),
  }));
  return [
    { type: 'list', rows, empty: 'No skill matches.' },
    { type: 'markdown', text: HOW },
  ];
}
