import { messageOf, oneLine } from '@claw/core/lib';
import type { BrowserContext, CDPSession } from 'playwright-core';
import type { Supervisor } from '../protocol.ts';
import { getCookieSite } from '../sites.ts';
import { isSignInLink, type SignIns } from './sign-ins.ts';
import type { Tab } from './tab.ts';

const READING_METHODS = new Set(['GET', 'HEAD', 'OPTIONS']);

/** What the DevTools protocol tells of a request that it holds. */
interface Held {
  requestId: string;
  frameId: string;
  resourceType: string;
  request: { url: string; method: string; headers: Record<string, string>; postData?: string };
}

interface Occasion {
  mayAsk: boolean;
  /** It may change something, and a form, a click or a key has sent it. */
  isSubmit: boolean;
  gesture?: string;
}

/** The conversation whose action is the latest. */
export interface GateListener {
  /** A click or a key that may still be having its effect. */
  gesture(): string | undefined;
  note(text: string): void;
}

/**
 * Holds each request to a site at which the browser is signed in until the supervisor has passed it. It listens to
 * the whole browser, so redirects, frames, new tabs and workers all come by.
 */
export class RequestGate {
  readonly #protocol: CDPSession;
  readonly #signIns: SignIns;
  readonly #supervisor: Supervisor;
  readonly #deciding = new Set<Promise<boolean>>();
  /** Sites that got their first password in this browser, so that the next submit is the sign-in itself. */
  readonly #signingIn = new Map<string, 'typed' | 'sent'>();
  /** Sites whose request came when no action was under way, so that nobody could be asked. */
  readonly #late = new Set<string>();
  #watcher?: GateListener;
  #isActing = false;
  #hasHeld = false;

  private constructor(protocol: CDPSession, signIns: SignIns, supervisor: Supervisor) {
    this.#protocol = protocol;
    this.#signIns = signIns;
    this.#supervisor = supervisor;
  }

  static async open(context: BrowserContext, signIns: SignIns, supervisor: Supervisor): Promise<RequestGate> {
    const protocol = await context.browser()!.newBrowserCDPSession();
    const gate = new RequestGate(protocol, signIns, supervisor);
    // A request whose page has gone needs no answer.
    protocol.on('Fetch.requestPaused', (held) => void gate.#answer(held).catch(() => undefined));
    await protocol.send('Fetch.enable');
    return gate;
  }

  /** Runs an action, during which requests may wait for the owner, and `settle` after each such wait. */
  async during(
    watcher: GateListener,
    work: () => Promise<void>,
    settle: () => Promise<unknown>,
  ): Promise<void> {
    [this.#watcher, this.#isActing, this.#hasHeld] = [watcher, true, false];
    try {
      await work().catch((error: unknown) => {
        // The time was the owner's, or the refusal is noted already.
        if (!this.#hasHeld || !/page\.go(to|Back): (Timeout|net::ERR_ABORTED)/.test(messageOf(error)))
          throw error;
      });
      while (this.#deciding.size > 0) await Promise.allSettled(this.#deciding).then(settle);
    } finally {
      this.#isActing = false;
      await Promise.allSettled(this.#deciding);
      for (const [site, step] of this.#signingIn) if (step === 'sent') this.#signingIn.delete(site);
    }
  }

  /** Comes before a page is used or read, since it may be left from another context or come from a cache. */
  async use(address: string): Promise<void> {
    const url = URL.parse(address.replace(/^blob:/, ''));
    if (url && this.#isSignedIn(url.hostname)) await this.#supervisor.useSignIn(url.href, 'open');
  }

  /** Comes before a button or a key. What goes over a WebSocket cannot be held, so there the owner is asked first. */
  async press(tab: Tab, gesture: string): Promise<void> {
    const late = this.#signedInAmong(tab.page.frames().map((frame) => frame.url())).intersection(this.#late);
    for (const site of this.#signedInAmong(tab.sockets).union(late)) {
      await this.#supervisor.submit(site, `${gesture}\non ${oneLine(tab.page.url(), 300)}`, 'before');
      this.#late.delete(site);
    }
  }

  /** The next submit at these hosts may sign the browser in. */
  signingIn(hostnames: string[]): void {
    for (const host of hostnames)
      if (!this.#signIns.has(host)) this.#signingIn.set(getCookieSite(host), 'typed');
    this.#signIns.add(hostnames);
  }

  #signedInAmong(addresses: string[]): Set<string> {
    const hostnames = addresses.flatMap((address) => URL.parse(address)?.hostname || []);
    return new Set(hostnames.filter((hostname) => this.#isSignedIn(hostname)).map(getCookieSite));
  }

  #isSignedIn(hostname: string): boolean {
    return this.#signIns.has(hostname) && !this.#signingIn.has(getCookieSite(hostname));
  }

  async #answer(held: Held): Promise<void> {
    const { requestId } = held;
    const passes = await this.#judge(held).catch((error: unknown) => {
      this.#watcher?.note(`A request was not sent: ${messageOf(error)}`);
      return false;
    });
    if (passes) await this.#protocol.send('Fetch.continueRequest', { requestId });
    // Any other reason would put an error page in the place of the open one.
    else await this.#protocol.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' });
  }

  /** Returns whether a request may go. It throws a refusal that the model should hear of. */
  async #judge(held: Held): Promise<boolean> {
    const { request, resourceType } = held;
    const url = new URL(request.url);
    const isDocument = resourceType === 'Document';
    const changes = !READING_METHODS.has(request.method) && !isGraphQuery(request.postData);
    const gesture = this.#watcher?.gesture();
    const isSubmit = changes && (isDocument || !!gesture);
    if (!this.#isSignedIn(url.hostname)) {
      if (isDocument && isSignInLink(url) && (await this.#isTab(held))) this.signingIn([url.hostname]);
      const site = getCookieSite(url.hostname);
      if (this.#signingIn.has(site) && (isDocument || isSubmit)) this.#signingIn.set(site, 'sent');
      return true;
    }

    // Only what may wait for the owner is waited for, or a busy page would keep an action from ending.
    const mayAsk = this.#isActing && (isDocument || isSubmit) && resourceType !== 'Ping';
    const deciding = this.#consult(held, { mayAsk, isSubmit, gesture });
    if (!mayAsk) return deciding;
    this.#hasHeld = true;
    this.#deciding.add(deciding);
    return deciding.finally(() => this.#deciding.delete(deciding));
  }

  async #consult(held: Held, { mayAsk, isSubmit, gesture }: Occasion): Promise<boolean> {
    const { url, method, headers } = held.request;
    const isDocument = held.resourceType === 'Document';
    const when = mayAsk ? 'midway' : 'late';
    if (isDocument && (await this.#isTab(held))) await this.#supervisor.useSignIn(url, when);
    else if (!(await this.#supervisor.mayEmbed(url, isDocument))) {
      // A frame or a picture that goes without the sign-in is what anyone would get.
      if (!Object.keys(headers).some((name) => /^(cookie|authorization)$/i.test(name))) return true;
      if (isDocument) await this.#supervisor.useSignIn(url, 'late');
      return false;
    }
    if (!isSubmit) return true;

    const { hostname, origin, pathname } = new URL(url);
    const detail = [gesture, `${method} ${oneLine(origin + pathname, 300)}`].filter(Boolean).join('\n');
    try {
      await this.#supervisor.submit(getCookieSite(hostname), detail, when);
      return true;
    } catch (error) {
      // A beacon only reports the click.
      if (held.resourceType === 'Ping') return false;
      if (!mayAsk) this.#late.add(getCookieSite(hostname));
      throw error;
    }
  }

  /** A tab's main frame has the id of its target. */
  async #isTab({ frameId }: Held): Promise<boolean> {
    const { targetInfos } = await this.#protocol.send('Target.getTargets');
    return targetInfos.some(({ targetId, type }) => targetId === frameId && type === 'page');
  }
}

/** GraphQL reads by POST, and says so. */
function isGraphQuery(body = ''): boolean {
  return /"query"\s*:\s*"(\s|\\n)*(query\b|\{)/.test(body) && !/mutation/i.test(body);
}
