import type { Actor, Call, Context, Rights, ToolSource, Turn } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import { cap } from '@claw/core/lib/engine';
import { modelChain, NO_MODEL, workingWindow } from './choices.ts';
import { allTools, gatherSections, gatherToolSources } from './extensions.ts';
import { describeTool, describeTools } from './indirect-calls.ts';
import type manifest from './manifest.ts';
import type { Sections } from './prompt.ts';
import { Toolbox } from './toolbox.ts';
import { Transcript } from './transcript.ts';

/** The rest of the window is left for the answer, and for error in the estimate. */
export const WINDOW_SHARE = 0.8;
/** @limit A tool's result as the model sees it. The whole of a longer one is saved to a file. */
const MAX_OUTPUT_CHARS = 30_000;

export interface Model {
  /** The model, then its fallbacks. */
  chain: string[];
  /** Of the first, in tokens. */
  window: number;
}

/** All that one turn works with. */
export class TurnScope {
  readonly ctx: Context<typeof manifest>;
  readonly turn: Turn;
  /** The turn's own signal, or its time running out. */
  readonly signal: AbortSignal;
  readonly model: Model;
  readonly config: Context<typeof manifest>['config'];
  readonly transcript: Transcript;
  readonly outputLimit: number;
  readonly #said = new Set<string>();
  #sources: ToolSource[] = [];
  #rights: Rights;

  constructor(ctx: Context<typeof manifest>, turn: Turn, signal: AbortSignal, model: Model, rights: Rights) {
    this.#rights = rights;
    this.ctx = ctx;
    this.turn = turn;
    this.signal = signal;
    this.model = model;
    this.config = forAgent(ctx.config, turn.conversation.agent);
    this.outputLimit = Math.min(MAX_OUTPUT_CHARS, Math.floor(model.window / 2));
    this.transcript = new Transcript(ctx.use('history'), turn, model.window * WINDOW_SHARE);
  }

  get rights(): Rights {
    return this.#rights;
  }

  /** Steering can narrow the rights and an approval can widen them, so they are worked out before each step. */
  async refreshRights(): Promise<void> {
    this.#rights = await this.ctx.use('policy').rights(this.turn);
  }

  toolbox(): Toolbox {
    return new Toolbox(
      this.ctx,
      allTools(this.ctx, this.turn, this.#sources),
      this.turn,
      this.#rights,
      this.model.window,
    );
  }

  /** Until this is done, the toolbox holds only the tools that manifests declare. */
  async loadToolSources(): Promise<void> {
    this.#sources = await gatherToolSources(this.ctx, this.turn);
  }

  /** Describes those of these tools that are neither in the model's list nor described in its context. */
  introduce(names: string[]): string | undefined {
    const toolbox = this.toolbox();
    const unknown = toolbox
      .specs([...new Set(names)].filter((name) => !toolbox.get(name)?.core))
      .filter((spec) => {
        const description = describeTool(spec);
        return !this.transcript.stored.some(
          ({ message }) => message.role === 'tool' && message.text.includes(description),
        );
      });
    return unknown.length > 0 ? describeTools(unknown) : undefined;
  }

  actor(): Actor {
    const { ctx, turn, signal, rights } = this;
    return { turn, signal, rights, exposed: ctx.use('history').exposed(turn.conversation.id) };
  }

  call(tool: string): Call {
    const { turn, outputLimit } = this;
    const tools = this.toolbox().tools.map(({ name, description, parameters, group }) => ({
      name,
      description,
      parameters,
      ...(group && { group }),
    }));
    return { ...this.actor(), id: crypto.randomUUID(), tool, turn, tools, outputLimit };
  }

  async sections(told?: Sections): Promise<Sections> {
    await this.loadToolSources();
    return gatherSections(this.ctx, this.turn, this.#rights, this.toolbox().tools, told);
  }

  cap(text: string, limit: number): string {
    return cap(text, limit, (whole) =>
      this.ctx.use('history').saveFile(this.turn.conversation, 'full.txt', whole),
    );
  }

  /** Tells the owner something now, and once a turn. It may name their servers, so no shared chat hears it. */
  notify(text: string): void {
    if (this.turn.conversation.audience !== 'private' || this.#said.has(text)) return;
    if (this.turn.inputs.every(({ quiet }) => quiet)) return;
    this.turn.say(`notice-${this.#said.add(text).size}`, { text });
  }
}

export async function openTurnScope(
  ctx: Context<typeof manifest>,
  turn: Turn,
  signal = turn.signal,
): Promise<TurnScope> {
  const chain = modelChain(ctx, turn.conversation);
  if (!chain[0]) throw new Error(NO_MODEL);
  const model = { chain, window: await workingWindow(ctx, turn.conversation, chain[0]) };
  return new TurnScope(ctx, turn, signal, model, await ctx.use('policy').rights(turn));
}
