import type { Call, Turn } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import type { ListedTool } from './catalogue.ts';
import type { Ctx, ServerSettings } from './settings.ts';

/** Has the owner asked before a model that may have been misled changes something through a server. */
export async function obtainConsent(
  ctx: Ctx,
  server: { name: string; settings: ServerSettings },
  { name, effect }: ListedTool,
  args: Record<string, unknown>,
  call: Call,
): Promise<void> {
  if (server.settings.ask === 'never' || effect === 'none' || wasGivenTools(call.turn)) return;
  const policy = ctx.use('policy');
  try {
    await policy.confirm(call, {
      action: `use the tool ${name} of the MCP server ${server.name}`,
      detail: JSON.stringify(args, undefined, 2),
      // Most tools that do not say what they do only read.
      covers: { subject: call.tool, until: effect === 'risky' ? 'task' : 'topic' },
    });
  } catch (error) {
    if (call.rights.mayAsk) throw error;
    const fix = `claw config set mcpServers.${server.name}.ask never`;
    throw new Error(`${messageOf(error)} The owner can allow it with: ${fix}`, { cause: error });
  }
}

/** These have a tool only because the owner listed it for them, in config or in a skill's grant. */
function wasGivenTools({ origin, conversation: { audience, profile } }: Turn): boolean {
  return origin === 'external' || audience === 'shared' || (!!profile && !profile.inherited);
}
