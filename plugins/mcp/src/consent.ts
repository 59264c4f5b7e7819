import type { Call, Turn } from '@claw/core';
import { messageOf, need } from '@claw/core/lib';
import type { ListedTool } from './catalogue.ts';
import type { Ctx, Settings } from './settings.ts';

/** Has the owner asked before a model that may have been misled changes something through one server. */
export class Consent {
  readonly #ctx: Ctx;
  readonly #server: string;
  readonly #ask: Settings['ask'];
  readonly #allowed = new WeakMap<Turn, string[]>();

  constructor(ctx: Ctx, server: string, { ask }: Settings) {
    this.#ctx = ctx;
    this.#server = server;
    this.#ask = ask;
  }

  async obtain(tool: ListedTool, args: Record<string, unknown>, call: Call): Promise<void> {
    const allowed = this.#allowed.get(call.turn) ?? [];
    if (!this.#isNeeded(tool, call) || (allowed.includes(call.tool) && call.rights.mayAsk)) return;
    const policy = await need(this.#ctx, 'policy');
    const action = `use this tool of the MCP server ${this.#server} until the turn ends, after reading untrusted content`;
    const detail = `${tool.name} ${JSON.stringify(args, undefined, 2)}`;
    await policy.approve(call, { action, detail, lasting: true }).catch((error: unknown) => {
      if (call.rights.mayAsk) throw error;
      const fix = `claw config set mcpServers.${this.#server}.ask never`;
      throw new Error(`${messageOf(error)} The owner can allow it with: ${fix}`);
    });
    this.#allowed.set(call.turn, [...allowed, call.tool]);
  }

  #isNeeded({ effect }: ListedTool, { turn, exposed }: Call): boolean {
    if (this.#ask === 'never' || !exposed || wasGivenTools(turn)) return false;
    return effect === 'unknown' || effect === 'risky';
  }
}

/** These have a tool only because the owner listed it for them, in config or in a skill's grant. */
function wasGivenTools({ origin, conversation: { audience, frozen } }: Turn): boolean {
  return origin === 'external' || audience === 'shared' || (!!frozen && !frozen.inherited);
}
