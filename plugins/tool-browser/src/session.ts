import type { Call, Destination, History, Policy, ToolResult } from '@claw/core';
import { hostCovers, messageOf } from '@claw/core/lib';
import { destinationOf, isInternalName } from '@claw/core/lib/network';
import { type Child, startChild } from './child.ts';
import { prepare } from './prepare.ts';
import type { Action, Args, Launch, Outcome } from './protocol.ts';

const MOST_REFUSALS = 5;
const MOST_REMEMBERED = 100;

export interface SessionParts {
  policy: Policy;
  history: History;
  packageDir: string;
  launch(): Launch;
  idleMs: number;
}

/** One browser, which starts when it is needed, takes one call at a time, and closes when it is idle. */
export class Session {
  readonly #parts: SessionParts;
  #child?: Child;
  #closing?: Promise<void>;
  #queue: Promise<unknown> = Promise.resolve();
  #waiting = 0;
  #idle?: NodeJS.Timeout;
  /** Pages go on working between calls, under the rights of the latest. */
  #latest!: { call: Call; action: Action };
  /** The URLs and texts that the model has handed to pages, the latest URL first. */
  readonly #sent: string[] = [];
  /** The loopback and private places to which connections may still be open. */
  readonly #internal = new Map<string, Destination>();
  readonly #refusals = new Set<string>();

  constructor(parts: SessionParts) {
    this.#parts = parts;
  }

  get busy(): boolean {
    return this.#waiting > 0;
  }

  get open(): boolean {
    return !!this.#child;
  }

  async run(args: Args, call: Call): Promise<ToolResult> {
    this.#waiting++;
    clearTimeout(this.#idle);
    try {
      const action = await prepare(this.#parts.policy, args, call);
      const running = this.#queue.then(() => this.#perform(action, call));
      this.#queue = running.catch(() => undefined);
      return await running;
    } finally {
      if (--this.#waiting === 0 && this.open)
        this.#idle = setTimeout(() => void this.close(), this.#parts.idleMs);
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.#idle);
    if (this.#child) this.#closing = this.#child.close();
    this.#child = undefined;
    await this.#closing;
  }

  async #perform(action: Action, call: Call): Promise<ToolResult> {
    await this.#closing;
    call.signal.throwIfAborted();
    if (!this.#child && action.action !== 'open') throw new Error('No page is open. Begin with "open".');
    this.#latest = { call, action };
    if (action.action === 'open') this.#sent.unshift(action.url!);
    else if (action.text) this.#sent.splice(1, 0, action.text);
    this.#sent.splice(MOST_REMEMBERED);

    // A stopped turn must not click a moment later.
    const stop = (): void => void this.close();
    call.signal.addEventListener('abort', stop);
    try {
      const { driver } = this.#child ?? (await this.#start());
      await this.#cutLapsed(driver, call);
      return await this.#resultOf(await driver.act(call.turn.conversation.id, action), call);
    } finally {
      call.signal.removeEventListener('abort', stop);
    }
  }

  async #start(): Promise<Child> {
    const launch = this.#parts.launch();
    const child = startChild(this.#parts.packageDir, {
      reach: (destination) => this.#reach(destination),
      enter: (origin) => this.#enter(origin),
    });
    this.#child = child;
    void child.ended.then(() => this.#child === child && (this.#child = undefined));
    try {
      await child.driver.launch(launch);
      return child;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** A connection outlives the call that it was admitted for, and the next may have fewer rights. */
  async #cutLapsed(driver: Child['driver'], call: Call): Promise<void> {
    const checks = Array.from(this.#internal.values(), (place) =>
      this.#parts.policy.reach(unasking(call), place),
    );
    if ((await Promise.allSettled(checks)).every(({ status }) => status === 'fulfilled')) return;
    this.#internal.clear();
    await driver.cutConnections();
  }

  async #reach(destination: Destination): Promise<string[]> {
    const { call } = this.#latest;
    try {
      const addresses = await this.#parts.policy.reach(unasking(call), destination);
      if (addresses.some(isInternalName)) this.#internal.set(JSON.stringify(destination), destination);
      return addresses;
    } catch (error) {
      if (this.#refusals.size < MOST_REFUSALS) this.#refusals.add(messageOf(error));
      throw error;
    }
  }

  /** A page's script reads what is typed at once, so typing is held to the rule for URLs that the model composes. */
  async #enter(origin: string | undefined): Promise<void> {
    const { call, action } = this.#latest;
    if (!call.exposed || (origin && isGranted(call, destinationOf(new URL(origin))))) return;

    const host = origin && new URL(origin).host;
    await this.#parts.policy.approve(call, {
      action: `${action.file ? 'upload this to' : 'type this into'} a page of ${host ?? 'an unknown site'}`,
      detail: (action.file ? action.path : action.text) ?? '',
      always: host ? { kind: 'host', value: host } : undefined,
    });
  }

  async #resultOf({ text, failed, links, screenshot, downloads }: Outcome, call: Call): Promise<ToolResult> {
    const { policy, history } = this.#parts;
    const { conversation } = call.turn;
    await policy.showed(call, links, this.#sent);
    const notes = [
      ...downloads.map(({ name, bytes }) => `Downloaded ${history.saveFile(conversation, name, bytes).path}`),
      ...Array.from(this.#refusals, (refusal) => `A connection failed: ${refusal}`),
    ];
    this.#refusals.clear();
    const images = screenshot && [history.saveFile(conversation, 'screenshot.jpg', screenshot)];
    return { text: [...notes, text].join('\n'), images, failed, untrusted: true };
  }
}

/** Whatever a page connects to, it cannot have the owner asked. */
function unasking(call: Call): Call {
  return { ...call, rights: { ...call.rights, mayAsk: false } };
}

/** A page of a loopback or private address has loaded only because the owner allowed it. */
function isGranted({ rights }: Call, { name, port }: Destination): boolean {
  return isInternalName(name) || rights.hosts.some((entry) => hostCovers(entry, `${name}:${port}`));
}
