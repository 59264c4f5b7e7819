import type { PanelBlock, PanelRequest } from '@claw/core';
import { within } from '@claw/core/lib';
import type { Welcome } from './protocol.ts';
import type { Parts } from './web.ts';

const PANEL_MS = 60_000;
const MAX_QUERY = 200;

export function listPanels({ ctx }: Parts): Welcome['panels'] {
  return ctx
    .list('panels')
    .toSorted((a, b) => (a.declaration.order ?? 100) - (b.declaration.order ?? 100))
    .map(({ name, declaration: { title, search } }) => ({ name, title, search }));
}

/** A panel's blocks, with every known secret masked. */
export async function showPanel(
  { ctx, host, chat }: Parts,
  name: string,
  { agent, query, action }: Pick<PanelRequest, 'query' | 'action'> & { agent: string },
): Promise<PanelBlock[]> {
  if (!ctx.list('panels').some((panel) => panel.name === name))
    throw new RangeError(`There is no panel "${name}".`);
  if (query.length > MAX_QUERY) throw new RangeError(`A search is at most ${MAX_QUERY} characters.`);
  const request = { conversation: chat.conversation({ agent }), query: query.trim(), action };
  const panel = await ctx.load('panels', name);
  const blocks = await within(PANEL_MS, async () => panel(request), 'The panel did not answer in time.');
  return JSON.parse(JSON.stringify(blocks), (_, value) =>
    typeof value === 'string' ? host.redact(value) : value,
  );
}
