import { stripVTControlCharacters } from 'node:util';
import { messageOf, oneLine, within } from '@claw/core/lib';
import type { BrowserContext, Page } from 'playwright-core';
import type { BrowserAction, ActionResult, Supervisor } from '../protocol.ts';
import { performAction } from './actions.ts';
import { Downloads } from './downloads.ts';
import type { RequestGate } from './request-gate.ts';
import { Passwords } from './passwords.ts';
import { Tab } from './tab.ts';
import { type PageView, viewPage } from './view.ts';

/** @limit The browser tabs of one conversation. */
const MAX_TABS = 10;
const MAX_NOTES = 10;
const READING_MS = 20_000;
const HUNG = 'The page has stopped answering';

/** Gives each conversation that uses a browser its own tabs. */
export class ConversationTabs {
  readonly #all = new Map<string, Window>();
  readonly #open: () => Window;
  #latest?: Window;

  constructor(parts: Omit<WindowParts, 'passwords'>) {
    const passwords = new Passwords();
    this.#open = () => new Window({ ...parts, passwords });
    parts.context.on('page', (page) => this.#latest?.adopt(page));
  }

  act(conversation: string, action: BrowserAction): Promise<ActionResult> {
    this.#latest = this.#all.get(conversation) ?? this.#open();
    this.#all.set(conversation, this.#latest);
    return this.#latest.act(action);
  }

  screenshot(): Promise<Uint8Array | undefined> | undefined {
    return this.#latest?.tab?.screenshot();
  }
}

interface WindowParts {
  context: BrowserContext;
  downloadsDir: string;
  supervisor: Supervisor;
  passwords: Passwords;
  /** A browser that keeps nothing has no sign-in to guard. */
  gate?: RequestGate;
}

/** One conversation's tabs. The current one changes only during an action, whose result says so. */
class Window {
  readonly #parts: WindowParts;
  readonly #downloads: Downloads;
  /** By a number that is never used again. */
  readonly #tabs = new Map<number, Tab>();
  /** What has happened since the last result. */
  readonly #notes = new Set<string>();
  #opened = 0;
  #current = 0;

  constructor(parts: WindowParts) {
    this.#parts = parts;
    this.#downloads = new Downloads(parts.downloadsDir, (text) => this.#note(text));
  }

  get tab(): Tab | undefined {
    return this.#tabs.get(this.#current);
  }

  adopt(page: Page): void {
    const tab = new Tab(page, (text) => this.#note(text));
    if (this.#tabs.size >= MAX_TABS)
      return void tab.close(`A new page is over the limit of ${MAX_TABS} tabs`);
    const number = ++this.#opened;
    this.#tabs.set(number, tab);
    page.on('close', () => this.#tabs.delete(number)).on('download', (each) => this.#downloads.add(each));
  }

  async act(action: BrowserAction): Promise<ActionResult> {
    const failure = await this.#performAtGate(action).then(() => undefined, explain);
    const downloads = await this.#downloads.take();
    const seen = await this.#view(action);
    const lines = [failure, ...this.#notes, this.#listTabs()].filter(Boolean).join('\n');
    this.#notes.clear();
    const text = [this.#parts.passwords.mask(lines), seen.text].filter(Boolean).join('\n');
    return { ...seen, text, downloads, failed: !!failure };
  }

  #performAtGate(action: BrowserAction): Promise<void> {
    const { gate } = this.#parts;
    if (!gate) return this.#perform(action);
    const opened = this.#opened;
    const watcher = {
      gesture: () => this.#tabs.values().find(({ gesture }) => gesture)?.gesture,
      note: (text: string) => this.#note(text),
    };
    return gate.during(
      watcher,
      () => this.#perform(action),
      () => this.#settle(opened),
    );
  }

  async #settle(opened: number): Promise<void> {
    const { tab } = this;
    if (tab && !tab.dialog) await tab.unlessAsked(() => tab.settle());
    await this.#followPopup(opened);
  }

  async #perform(action: BrowserAction): Promise<void> {
    if (action.action === 'close') return this.#tab(action.tab).page.close();
    if (action.action === 'open' && (action.newTab || !this.#tabs.has(this.#current))) {
      await this.#parts.context.newPage();
      this.#current = this.#opened;
      await this.#tab().ready;
    }
    const tab = this.#tab(action.tab);
    this.#current = action.tab ?? this.#current;
    if (['tab', 'snapshot', 'screenshot'].includes(action.action)) return;
    if (tab.dialog && !['accept', 'dismiss'].includes(action.action))
      throw new Error('Answer the dialog first.');

    if (action.action !== 'open' && action.action !== 'back') await this.#parts.gate?.use(tab.page.url());
    const opened = this.#opened;
    await tab.attempt(() => performAction(tab, action, this.#parts));
    await this.#followPopup(opened);
  }

  /** A tab that has appeared since there were `opened` becomes the current one. */
  async #followPopup(opened: number): Promise<void> {
    const popup = this.#opened > opened && this.#tabs.get(this.#opened);
    if (!popup || popup === this.tab || this.tab?.dialog) return;
    this.#current = this.#opened;
    if (!popup.dialog) await popup.unlessAsked(() => popup.settle());
  }

  #tab(number = this.#current): Tab {
    const tab = this.#tabs.get(number);
    if (tab) return tab;
    throw new Error(this.#tabs.size > 0 ? `Tab ${number} is not open.` : 'Begin with "open".');
  }

  async #view(action: BrowserAction): Promise<PageView> {
    if (!this.#tabs.has(this.#current)) this.#current = Math.max(0, ...this.#tabs.keys());
    const tab = this.#tabs.get(this.#current);
    if (!tab) return { text: 'No page is open.', links: [] };
    const refusal = await this.#parts.gate?.use(tab.page.url()).then(() => undefined, explain);
    if (refusal) return { text: refusal, links: [] };
    try {
      const read = (): Promise<PageView> =>
        within(READING_MS, () => viewPage(tab, action, this.#parts.passwords), HUNG);
      return (tab.dialog ? undefined : await tab.unlessAsked(read)) ?? this.#question(tab);
    } catch (error) {
      if (messageOf(error) === HUNG) await tab.close(HUNG);
      if (tab.page.isClosed()) return this.#view({ ...action, action: 'snapshot' });
      return {
        text: `The page could not be read: ${explain(error)} Try a snapshot or a screenshot.`,
        links: [],
      };
    }
  }

  #question({ dialog }: Tab): PageView {
    const message = oneLine(this.#parts.passwords.mask(dialog!.message()), 1000);
    return { text: `A ${dialog!.type()} dialog is open: ${message}\nUse "accept" or "dismiss".`, links: [] };
  }

  #listTabs(): string | undefined {
    if (this.#tabs.size < 2) return undefined;
    const named = Array.from(this.#tabs, ([number, { page }]) => {
      return `${number}${number === this.#current ? ' (current)' : ''} ${oneLine(this.#parts.passwords.mask(page.url()), 80)}`;
    });
    return `Tabs: ${named.join(', ')}`;
  }

  #note(text: string): void {
    if (this.#notes.size < MAX_NOTES) this.#notes.add(text);
  }
}

/** Playwright's errors end in a long log, which quotes the page's HTML. Only its verdict is of use. */
function explain(error: unknown): string {
  const message = stripVTControlCharacters(messageOf(error));
  const first = message.split('\n', 1)[0]!.replace(/^\w+\.\w+: (Error: )?/, '');
  const why = message
    .match(/intercepts pointer events|element is not \w+|did not find some options/g)
    ?.at(-1);
  const reason = why?.replace(/^intercepts.*/, 'something else covers it');
  return oneLine(reason ? `That could not be done: ${reason}.` : first, 600);
}
