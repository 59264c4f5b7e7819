import type { Conversation, OperationCaller, PanelAction, PanelBlock, PanelRequest } from '@claw/core';
import { within } from '@claw/core/lib';
import { badRequest } from './errors.ts';
import type { AppInfo } from './protocol.ts';
import type { WebServices } from './web.ts';

const MAX_PANEL_MS = 60_000;
/** @limit The length of a search in a panel of the web app. */
const MAX_QUERY_CHARS = 200;

export function listPanels({ ctx }: WebServices): AppInfo['panels'] {
  return ctx
    .list('panels')
    .toSorted((a, b) => (a.declaration.order ?? 100) - (b.declaration.order ?? 100))
    .map(({ name, declaration: { title, search } }) => ({ name, title, search }));
}

export interface PanelQuery extends Pick<PanelRequest, 'query' | 'action'> {
  agent: string;
  /** The JSON of the button that was pressed, if it names an operation. */
  operation?: string;
}

/** A panel's blocks, with every known secret masked, after whatever the owner pressed has been done. */
export async function showPanel(
  { ctx, host, chat }: WebServices,
  name: string,
  { agent, query, action, operation }: PanelQuery,
): Promise<PanelBlock[]> {
  if (!ctx.list('panels').some((panel) => panel.name === name))
    throw badRequest(`There is no panel "${name}".`);
  if (query.length > MAX_QUERY_CHARS) throw badRequest(`A search is at most ${MAX_QUERY_CHARS} characters.`);
  const conversation = chat.conversation({ agent });
  const panel = await ctx.load('panels', name);

  async function draw(pressed?: string): Promise<PanelBlock[]> {
    const request = { conversation, query: query.trim(), action: pressed };
    const blocks = await within(
      MAX_PANEL_MS,
      async () => panel(request),
      'The panel did not answer in time.',
    );
    return JSON.parse(JSON.stringify(blocks), (_, value) =>
      typeof value === 'string' ? host.redact(value) : value,
    );
  }

  if (operation === undefined) return draw(action);
  // Only a button that the panel has now can be pressed, so this is no way to call any other operation.
  const button = (await draw()).flatMap(actionsIn).find((each) => JSON.stringify(each) === operation);
  if (!button || !('operation' in button)) throw badRequest('That has changed since this page was drawn.');
  await ctx.use('operations').call(button.operation, button.input ?? {}, webCaller(conversation, ctx.signal));
  return draw();
}

function actionsIn(block: PanelBlock): PanelAction[] {
  return block.type === 'list' ? block.rows.flatMap(({ actions = [] }) => actions) : [];
}

/** The panel shows the outcome when it is drawn again, so the operation's own words are dropped. */
function webCaller(conversation: Conversation, signal: AbortSignal): OperationCaller {
  return {
    via: 'web',
    origin: 'owner',
    agent: conversation.agent,
    cwd: conversation.workspace,
    conversation,
    signal,
    warn: () => undefined,
    print: () => undefined,
    drained: async () => undefined,
    confirm: () =>
      Promise.reject(badRequest('That needs your confirmation. Do it in the chat or at a terminal.')),
  };
}
