import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Call, ToolResult } from '@claw/core';
import { isOwners } from '@claw/core/lib/conversation';
import type { BrowserArgs } from './protocol.ts';
import { AgentBrowser } from './browser.ts';
import { type Ctx, getLaunchSettings, getBrowserSettings, getProfileFolders } from './settings.ts';

/** @limit The blank browsers that are open at once. */
const MAX_BLANK_BROWSERS = 3;
const IDLE_SECONDS = 300;

/** The open browsers: a signed-in one for each agent, and a blank one for each other conversation. */
export class BrowserPool {
  readonly #ctx: Ctx;
  readonly #blankDir: string;
  readonly #signedIn = new Map<string, AgentBrowser>();
  /** By conversation, the one that was used longest ago first. */
  readonly #blank = new Map<string, AgentBrowser>();

  constructor(ctx: Ctx) {
    this.#ctx = ctx;
    this.#blankDir = join(ctx.dataDir('cache'), 'blank');
    // What a crash left behind.
    rmSync(this.#blankDir, { recursive: true, force: true, maxRetries: 3 });
  }

  async use(args: BrowserArgs, call: Call): Promise<ToolResult> {
    const { id, agent } = call.turn.conversation;
    const isSignedIn = isOwners(call.turn);
    const [sessions, key] = isSignedIn ? [this.#signedIn, agent] : [this.#blank, id];

    let session = sessions.get(key);
    if (!session) {
      if (!isSignedIn) this.#makeRoom();
      const folders = isSignedIn
        ? getProfileFolders(this.#ctx, agent)
        : { scratch: join(this.#blankDir, crypto.randomUUID()) };
      session = new AgentBrowser({
        ...folders,
        policy: this.#ctx.use('policy'),
        history: this.#ctx.use('history'),
        packageDir: this.#ctx.packageDir,
        launch: () => ({ ...getLaunchSettings(this.#ctx, agent), ...folders }),
        idleMs: (getBrowserSettings(this.#ctx, agent).idleSeconds ?? IDLE_SECONDS) * 1000,
      });
    }
    sessions.delete(key);
    sessions.set(key, session);
    return session.run(args, call);
  }

  /** Frees an agent's profile for the owner's own use. */
  async release(agent: string): Promise<void> {
    await this.#signedIn.get(agent)?.close();
  }

  async closeAll(): Promise<void> {
    await Promise.all(
      [...this.#signedIn.values(), ...this.#blank.values()].map((session) => session.close()),
    );
  }

  #makeRoom(): void {
    if (this.#blank.size < MAX_BLANK_BROWSERS) return;
    const unused = [...this.#blank].filter(([, session]) => !session.busy);
    const [id, session] = unused.find(([, each]) => !each.open) ?? unused[0] ?? [];
    if (!session)
      throw new Error(`${MAX_BLANK_BROWSERS} other conversations are using a browser. Try again shortly.`);
    this.#blank.delete(id!);
    void session.close();
  }
}
