import { setTimeout } from 'node:timers/promises';
import { oneLine, within } from '@claw/core/lib';
import type { CDPSession, Dialog, ElementHandle, Page, Request, WebSocket } from 'playwright-core';
import type { OutlineLine } from './outline.ts';

/** @limit The size of a page's HTML in the browser. */
const MAX_DOCUMENT_BYTES = 10 * 2 ** 20;
const QUIET_MS = 150;
const SETTLING_MS = 3000;
const ANSWER_MS = 30_000;
const LOADING_MS = 10_000;
const DRAWING_MS = 5000;
/** For this long after a click or a key, what a page sends is put down to it. */
const GESTURE_MS = 5000;

/** One page, and what it has been doing. */
export class Tab {
  readonly page: Page;
  /** Resolves once the page is being watched. */
  readonly ready: Promise<void>;
  /** A question that the page waits to have answered. Until then it can be neither read nor used. */
  dialog?: Dialog;
  /** What the model was last shown. */
  shown?: { url: string; lines: OutlineLine[] };
  readonly #note: (text: string) => void;
  readonly #requests = new Set<Request>();
  readonly #sockets = new Set<WebSocket>();
  #protocol?: CDPSession;
  #gesture?: { text: string; until: number };
  /** The request for the next page, until its answer begins. */
  #leaving?: Request;
  #lastActive = 0;
  /** It has asked for a new tab, which appears only when that has begun to load. */
  #isOpening = false;
  /** It has asked for an address, and the browser has not yet made the request. */
  #isRequesting = false;
  #interrupt?: () => void;

  constructor(page: Page, note: (text: string) => void) {
    this.page = page;
    this.#note = note;
    const end = (request: Request): void => {
      if (request === this.#leaving) this.#leaving = undefined;
      if (this.#requests.delete(request)) this.#lastActive = Date.now();
    };
    page.on('request', (request) => {
      this.#requests.add(request);
      this.#isRequesting = false;
      if (!request.isNavigationRequest() || request.frame() !== page.mainFrame()) return;
      this.#leaving = request;
      // What the next page sends as it loads is a part of reading it.
      if (request.method() === 'GET') this.#gesture = undefined;
    });
    page.on('websocket', (socket) =>
      this.#sockets.add(socket.on('close', () => this.#sockets.delete(socket))),
    );
    page.on('response', (response) => response.request() === this.#leaving && (this.#leaving = undefined));
    page.on('requestfinished', end).on('requestfailed', end);
    page.on('popup', () => (this.#isOpening = false));
    page.on('dialog', (dialog) => this.#meet(dialog));
    page.on('crash', () => void this.close('The page crashed'));
    // A page that has closed already needs no watching.
    this.ready = this.#watch().catch(() => undefined);
  }

  /** The URLs of its open WebSockets. */
  get sockets(): string[] {
    return Array.from(this.#sockets, (socket) => socket.url());
  }

  /** The click or key that may still be having its effect, in words. */
  get gesture(): string | undefined {
    return this.#gesture && Date.now() < this.#gesture.until ? this.#gesture.text : undefined;
  }

  /** Makes a click or a key press, which `text` describes. */
  async makeGesture(text: string, work: () => Promise<unknown>): Promise<void> {
    const gesture = (this.#gesture = { text, until: Infinity });
    try {
      await work();
      // Once the page has answered this, it has told of the requests that the gesture began, however slow the machine.
      const answered = this.#protocol?.send('Runtime.evaluate', { expression: '0' }).catch(() => undefined);
      await Promise.race([answered, setTimeout(SETTLING_MS / 3)]);
    } finally {
      gesture.until = Date.now() + GESTURE_MS;
    }
  }

  /** Playwright's own would wait for a page whose request is being held. */
  async screenshot(): Promise<Uint8Array | undefined> {
    if (!this.#protocol || this.dialog || this.page.url() === 'about:blank') return undefined;
    const drawing = this.#protocol.send('Page.captureScreenshot', { format: 'jpeg', quality: 75 });
    const drawn = await within(DRAWING_MS, () => drawing, 'The page was not drawn').catch(() => undefined);
    return drawn && Buffer.from(drawn.data, 'base64');
  }

  /** Does something to the page, and returns when that has had its effect or a dialog stands in its way. */
  async attempt(work: () => Promise<unknown>): Promise<void> {
    this.#requests.clear();
    this.#isOpening = this.#isRequesting = false;
    await this.unlessAsked(() => work().then(() => this.settle()));
  }

  unlessAsked<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    const asked = new Promise<undefined>((resolve) => (this.#interrupt = () => resolve(undefined)));
    return Promise.race([work(), asked]);
  }

  /** Waits for the page to load and for its new requests to end, but not for one that never ends. */
  async settle(): Promise<void> {
    let deadline = (this.#lastActive = Date.now()) + SETTLING_MS;
    const lastDeadline = Date.now() + ANSWER_MS;
    while (this.#isBusy() && Date.now() < deadline) {
      if (this.#leaving) deadline = Math.min(Date.now() + SETTLING_MS, lastDeadline);
      await setTimeout(25);
    }
    await this.page.waitForLoadState('domcontentloaded', { timeout: LOADING_MS }).catch(() => undefined);
  }

  /** The handle belongs to one document, so it cannot come to mean an element of another site. */
  async element(given: string): Promise<ElementHandle> {
    const ref = /^\W*(?:ref=)?((?:f\d+)?e\d+)\W*$/.exec(given)?.[1];
    if (!ref) throw new Error(`"${given}" is not a ref. Use one such as e7 from the latest snapshot.`);
    const found = await this.page.$(`aria-ref=${ref}`).catch(() => undefined);
    if (!found) throw new Error(`${ref} is no longer on the page. Take a snapshot.`);
    return found;
  }

  async close(reason: string): Promise<void> {
    if (!this.page.isClosed()) this.#note(`${reason}, so its tab was closed.`);
    await this.page.close().catch(() => undefined);
  }

  #isBusy(): boolean {
    if (this.page.isClosed()) return false;
    return (
      this.#requests.size > 0 ||
      this.#isOpening ||
      this.#isRequesting ||
      Date.now() - this.#lastActive < QUIET_MS
    );
  }

  #meet(dialog: Dialog): void {
    if (dialog.type() === 'confirm' || dialog.type() === 'prompt') {
      this.dialog = dialog;
      return this.#interrupt?.();
    }
    if (dialog.type() === 'alert') this.#note(`The page showed an alert: ${oneLine(dialog.message(), 500)}`);
    dialog.accept().catch(() => undefined);
  }

  async #watch(): Promise<void> {
    const protocol = (this.#protocol = await this.page.context().newCDPSession(this.page));
    const received = new Map<string, number>();
    protocol.on('Network.responseReceived', ({ requestId, type }) => {
      if (type === 'Document') received.set(requestId, 0);
    });
    protocol.on('Network.dataReceived', ({ requestId, dataLength }) => {
      if (!received.has(requestId)) return;
      const bytes = received.get(requestId)! + dataLength;
      if (bytes <= MAX_DOCUMENT_BYTES) return void received.set(requestId, bytes);
      received.delete(requestId);
      void this.close('The page is over the limit of 10 MiB');
    });
    protocol.on('Network.loadingFinished', ({ requestId }) => received.delete(requestId));
    protocol.on('Page.frameNavigated', ({ frame }) => frame.parentId ?? this.#sockets.clear());
    protocol.on(
      'Page.frameRequestedNavigation',
      ({ url }) => (this.#isRequesting ||= url.startsWith('http')),
    );
    protocol.on('Network.requestWillBeSent', ({ request: { url, method } }) => {
      const isKnown = this.#requests.values().some((request) => request.url() === url);
      if (method !== 'GET' && !isKnown) this.#isRequesting = true;
    });
    protocol.on('Page.windowOpen', () => (this.#isOpening = true));
    await Promise.all([
      protocol.send('Network.enable', { maxTotalBufferSize: 0, maxResourceBufferSize: 0 }),
      protocol.send('Page.enable'),
    ]);
  }
}
