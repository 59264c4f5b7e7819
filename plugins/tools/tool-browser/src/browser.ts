import type { Call, Destination, History, Policy, ToolResult } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { isInternalName } from '@claw/core/lib/network';
import { withoutAsking } from '@claw/core/lib/rights';
import { type DriverProcess, startDriver } from './driver-process.ts';
import { BrowserConsent } from './consent.ts';
import { prepareAction } from './prepare.ts';
import type {
  BrowserAction,
  BrowserArgs,
  BrowserLaunch,
  ActionResult,
  BrowserProfile,
  Supervisor,
} from './protocol.ts';
import { readSignIns, getCookieSite } from './sites.ts';

const MAX_REFUSALS = 5;
const MAX_REMEMBERED_INPUTS = 100;

export interface AgentBrowserOptions {
  policy: Policy;
  history: History;
  packageDir: string;
  launch(): BrowserLaunch;
  /** As in `BrowserLaunch`. */
  profile?: BrowserProfile;
  idleMs: number;
}

/** One browser, which starts when it is needed, takes one call at a time, and closes when it is idle. */
export class AgentBrowser {
  readonly #parts: AgentBrowserOptions;
  readonly #consent: BrowserConsent;
  #child?: DriverProcess;
  #closing?: Promise<void>;
  #queue: Promise<unknown> = Promise.resolve();
  #waiting = 0;
  #isActing = false;
  #idle?: NodeJS.Timeout;
  /** Pages go on working between calls, under the rights of the latest. */
  #latest!: { call: Call; action: BrowserAction };
  /** The URLs and texts that the model has handed to pages, the latest URL first. */
  readonly #sent: string[] = [];
  /** The loopback and private places to which connections may still be open. */
  readonly #internal = new Map<string, Destination>();
  readonly #refusals = new Set<string>();

  constructor(parts: AgentBrowserOptions) {
    this.#parts = parts;
    // Between actions, the latest tab may be another conversation's.
    const screenshot = async (): Promise<Uint8Array | undefined> =>
      this.#isActing ? this.#child?.driver.screenshot() : undefined;
    this.#consent = new BrowserConsent({ ...parts, screenshot });
  }

  get busy(): boolean {
    return this.#waiting > 0;
  }

  get open(): boolean {
    return !!this.#child;
  }

  async run(args: BrowserArgs, call: Call): Promise<ToolResult> {
    this.#waiting++;
    clearTimeout(this.#idle);
    try {
      const action = await prepareAction(this.#parts.policy, args, call, (url) =>
        this.#isOwnersChoice(call, url),
      );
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

  async #perform(action: BrowserAction, call: Call): Promise<ToolResult> {
    await this.#closing;
    call.signal.throwIfAborted();
    if (!this.#child && action.action !== 'open') throw new Error('No page is open. Begin with "open".');
    this.#latest = { call, action };
    if (action.action === 'open') this.#sent.unshift(action.url!);
    else if (action.text) this.#sent.splice(1, 0, action.text);
    this.#sent.splice(MAX_REMEMBERED_INPUTS);

    // A stopped turn must not click a moment later.
    const stop = (): void => void this.close();
    call.signal.addEventListener('abort', stop);
    try {
      const { driver } = this.#child ?? (await this.#start());
      await this.#cutLapsed(driver, call);
      this.#isActing = true;
      return await this.#resultOf(await driver.act(call.turn.conversation.id, action), call);
    } finally {
      this.#isActing = false;
      call.signal.removeEventListener('abort', stop);
    }
  }

  async #start(): Promise<DriverProcess> {
    const launch = this.#parts.launch();
    const child = startDriver(this.#parts.packageDir, {
      reach: (destination) => this.#reach(destination),
      enter: (entry) => this.#consent.enter(this.#latest.call, this.#latest.action, entry),
      useSignIn: (url, when) => this.#useSignIn(new URL(url), when),
      mayEmbed: async (url, isFrame) => this.#consent.mayEmbed(this.#latest.call, new URL(url), isFrame),
      submit: (site, detail, when) => this.#submit(site, detail, when),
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
  async #cutLapsed(driver: DriverProcess['driver'], call: Call): Promise<void> {
    const checks = Array.from(this.#internal.values(), (place) =>
      this.#parts.policy.reach(withoutAsking(call), place),
    );
    if ((await Promise.allSettled(checks)).every(({ status }) => status === 'fulfilled')) return;
    this.#internal.clear();
    await driver.cutConnections();
  }

  /** Whatever a page connects to, it cannot have the owner asked. */
  async #reach(destination: Destination): Promise<string[]> {
    const { call } = this.#latest;
    try {
      const addresses = await this.#parts.policy.reach(withoutAsking(call), destination);
      if (addresses.some(isInternalName)) this.#internal.set(JSON.stringify(destination), destination);
      return addresses;
    } catch (error) {
      if (this.#refusals.size < MAX_REFUSALS) this.#refusals.add(messageOf(error));
      throw error;
    }
  }

  /** One question about a signed-in site stands for those about each of its URLs. */
  async #isOwnersChoice(call: Call, url: URL): Promise<boolean> {
    const { profile } = this.#parts;
    this.#consent.choose(call, url);
    if (!profile || !readSignIns(profile)?.includes(getCookieSite(url.hostname))) return false;
    await this.#consent.useSignIn(call, url, false);
    return true;
  }

  async #useSignIn(url: URL, when: Parameters<Supervisor['useSignIn']>[1]): Promise<void> {
    const { call } = this.#latest;
    if (when === 'open') this.#consent.choose(call, url);
    if (when !== 'late') return this.#consent.useSignIn(call, url, when === 'midway');
    if (this.#consent.isOwnersChoice(call, url)) return;
    throw new Error(
      `The owner is signed in at ${url.host} and did not name it. Open ${url.origin} to have them asked.`,
    );
  }

  async #submit(site: string, detail: string, when: Parameters<Supervisor['submit']>[2]): Promise<void> {
    const { call } = this.#latest;
    if (when !== 'late') return this.#consent.submit(call, site, detail, when === 'midway');
    if (!this.#consent.hasSubmitted(call, site))
      throw new Error(
        `It would change something at ${site}. If it is needed, do that again, and the owner is asked.`,
      );
  }

  async #resultOf(
    { text, failed, links, screenshot, downloads }: ActionResult,
    call: Call,
  ): Promise<ToolResult> {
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
