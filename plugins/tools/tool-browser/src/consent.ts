import type { Call, History, Policy, Question, TurnInfo } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { hostCovers } from '@claw/core/lib/rights';
import { destinationOf, isInternalName } from '@claw/core/lib/network';
import { listNamedSites } from './named-sites.ts';
import type { BrowserAction, FieldInput } from './protocol.ts';
import { isAtHost, getDisplayHost, sharesSite } from './sites.ts';

export interface BrowserConsentOptions {
  policy: Policy;
  history: History;
  /** Of the page that is being used, if there is one and it can be drawn. */
  screenshot(): Promise<Uint8Array | undefined>;
}

/** Decides what a browser may do in the owner's name. Each check asks them where it must, and refuses by throwing. */
export class BrowserConsent {
  readonly #parts: BrowserConsentOptions;
  /** By conversation, the places that its context was allowed without the owner having named them. */
  readonly #allowed = new Map<string, { context: number; places: Set<string> }>();
  /** The subjects that have a yes, which need no further screenshot. */
  readonly #settled = new WeakMap<TurnInfo, Set<string>>();
  readonly #named = new WeakMap<Call, string[]>();

  constructor(parts: BrowserConsentOptions) {
    this.#parts = parts;
  }

  /** A site that the model opens before it has read untrusted content counts as one that the owner named. */
  choose(call: Call, url: URL): void {
    if (!call.exposed) this.#allowedTo(call).add(getDisplayHost(url));
  }

  /** Whether the owner has named this place or allowed it. */
  isOwnersChoice(call: Call, url: URL): boolean {
    return this.#places(call).some((place) => isAtHost(place, url));
  }

  /** Whether a page's own requests may carry the sign-in there. Sites spread over hosts, and other tabs go on. */
  mayEmbed(call: Call, url: URL, isFrame: boolean): boolean {
    const others = isFrame ? [] : this.#allowed.values().flatMap(({ places }) => places);
    return [...this.#places(call), ...others].some((place) => sharesSite(place, url));
  }

  async useSignIn(call: Call, url: URL, midway: boolean): Promise<void> {
    const place = getDisplayHost(url);
    if (!this.isOwnersChoice(call, url)) {
      await this.#ask(call, {
        action: `use your sign-in at ${place}, to read its pages and fill them in`,
        detail: url.href,
        covers: { subject: `browser sign-in ${place}`, until: 'topic' },
        midway,
      });
    }
    this.#allowedTo(call).add(place);
  }

  hasSubmitted({ turn }: Call, site: string): boolean {
    return !!this.#settled.get(turn)?.has(`browser submit ${site}`);
  }

  submit(call: Call, site: string, detail: string, midway: boolean): Promise<void> {
    return this.#ask(call, {
      action: `submit this at ${site}, signed in as you`,
      detail,
      covers: { subject: `browser submit ${site}`, until: 'task' },
      midway,
    });
  }

  /** A page's script reads a field at once, so to fill one in is to send. */
  async enter(call: Call, action: BrowserAction, { origin, payment }: FieldInput): Promise<void> {
    const url = origin === undefined ? undefined : new URL(origin);
    const host = url?.host ?? 'an unknown site';
    // Nobody can tell whether the next unknown site is the same one.
    const covering = (kind: string): Question['covers'] =>
      url && { subject: `browser ${kind} ${host}`, until: 'task' };
    if (payment !== undefined) {
      const detail = `The field: ${oneLine(payment, 200)}`;
      return this.#ask(call, {
        action: `fill in payment details at ${host}`,
        detail,
        covers: covering('payment'),
      });
    }
    if (!call.exposed || (url && isGranted(call, url))) return;
    // Naming a site allows filling in its pages, and is no leave to send it files.
    if (url && !action.file && this.isOwnersChoice(call, url)) return;
    await this.#ask(call, {
      action: `${action.file ? 'upload this to' : 'type this into'} a page of ${host}`,
      detail: (action.file ? action.path : action.action === 'press' ? action.key : action.text) ?? '',
      always: url && { kind: 'host', value: host },
      covers: covering(action.file ? `upload ${action.path}` : 'typing'),
    });
  }

  async #ask(call: Call, question: Question): Promise<void> {
    const { policy, history } = this.#parts;
    const settled = this.#settled.get(call.turn) ?? new Set();
    if (question.covers && settled.has(question.covers.subject)) return;
    const picture = await this.#parts.screenshot();
    const files = picture && [history.saveFile(call.turn.conversation, 'page.jpg', picture)];
    // A page may have caused this, so it asks even if the model has yet to read one.
    await policy.confirm({ ...call, exposed: true }, { ...question, files });
    if (question.covers) this.#settled.set(call.turn, settled.add(question.covers.subject));
  }

  #places(call: Call): string[] {
    if (!this.#named.has(call)) this.#named.set(call, listNamedSites(this.#parts.history, call.turn));
    return [...this.#named.get(call)!, ...this.#allowedTo(call)];
  }

  #allowedTo({ turn: { conversation } }: Call): Set<string> {
    const context = this.#parts.history.start(conversation.id);
    if (this.#allowed.get(conversation.id)?.context !== context)
      this.#allowed.set(conversation.id, { context, places: new Set() });
    return this.#allowed.get(conversation.id)!.places;
  }
}

/** A page of a loopback or private address has loaded only because the owner allowed it. */
function isGranted({ rights }: Call, url: URL): boolean {
  const { name, port } = destinationOf(url);
  return isInternalName(name) || rights.hosts.some((entry) => hostCovers(entry, `${name}:${port}`));
}
