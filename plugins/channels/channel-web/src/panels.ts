import type { Conversation, OperationCaller, PanelAction, PanelBlock, PanelRequest } from '@claw/core';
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
  const conversation = chat.conversation({ agent });
  const panel = await ctx.load('panels', name);
  async function draw(pressed?: string): Promise<PanelBlock[]> {
    const request = { conversation, query: query.trim(), action: pressed };
    const blocks = await within(PANEL_MS, async () => panel(request), 'The panel did not answer in time.');
    return JSON.parse(JSON.stringify(blocks), (_, value) =>
      typeof value === 'string' ? host.redact(value) : value,
    );
  }
  // The page sends back a button's id, or else the JSON of a button that names an operation.
  if (!action?.startsWith('{')) return draw(action);

  // Only what the panel offers now can be pressed, so this is no way to call any other operation.
  const offered = (await draw()).flatMap(actionsIn).find((each) => JSON.stringify(each) === action);
  if (offered && 'operation' in offered)
    await ctx
      .use('operations')
      .call(offered.operation, offered.input ?? {}, webCaller(conversation, ctx.signal));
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
      Promise.reject(new RangeError('That needs your confirmation. Do it in the chat or at a terminal.')),
  };
}
