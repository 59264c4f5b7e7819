import { setTimeout } from 'node:timers/promises';
import { holdsCardNumber } from '@claw/core/lib/conversation';
import type { ElementHandle, Frame, Page } from 'playwright-core';
import type { BrowserAction, Supervisor } from '../protocol.ts';
import { describeElement, findFocusedElement, isPayment } from './elements.ts';
import type { RequestGate } from './request-gate.ts';
import type { Tab } from './tab.ts';

const WAIT_MS = 2000;
const WAIT_FOR_TEXT_MS = 20_000;
const SCROLL_PIXELS = 700;

/** These only move about a page. Any other key may type, or set something off. */
const MOVING_KEY = /^(Shift\+)?(Tab|Escape|Arrow\w+|Page(Up|Down)|Home|End)$/;

interface Overseers {
  supervisor: Supervisor;
  gate?: RequestGate;
}

/** Does to a page what an action says. Those that only choose a tab or look at it do nothing here. */
export async function performAction(
  tab: Tab,
  action: BrowserAction,
  { supervisor, gate }: Overseers,
): Promise<unknown> {
  const { page } = tab;
  const { text, ref } = action;
  const target = (): Promise<ElementHandle> => tab.element(ref!);

  /** Comes before something goes into a field. An option tells a page little, so it asks only if it pays. */
  async function enter(field: ElementHandle, isOption = false): Promise<void> {
    const [described, origin] = await Promise.all([
      describeElement(field),
      field.ownerFrame().then(originOf),
    ]);
    const payment = isPayment(described, text) ? described.label : undefined;
    if (payment || !isOption) await supervisor.enter({ origin, payment });
    if (!described.isSecret || payment) return;
    gate?.signingIn([origin, page.url()].flatMap((address) => URL.parse(address ?? '')?.hostname || []));
  }

  async function gesture(words: string, work: () => Promise<unknown>, isPlain = false): Promise<void> {
    if (!isPlain) await gate?.press(tab, words);
    await tab.makeGesture(words, work);
  }

  switch (action.action) {
    case 'open':
      return open(page, action.url!);
    case 'back':
      return page.goBack({ waitUntil: 'commit' });
    case 'wait':
      if (!text) return setTimeout(WAIT_MS);
      return page.getByText(text).filter({ visible: true }).first().waitFor({ timeout: WAIT_FOR_TEXT_MS });
    case 'click': {
      const element = await target();
      const { label, isPlain } = await describeElement(element);
      // A slow answer to a click is no failure, or the model would order twice.
      return gesture(`Click "${label}"`, () => element.click({ noWaitAfter: true }), isPlain);
    }
    case 'hover':
      return (await target()).hover();
    case 'scroll':
      if (ref) return (await target()).scrollIntoViewIfNeeded();
      return page.mouse.wheel(0, SCROLL_PIXELS);
    case 'select': {
      const list = await target();
      await enter(list, true);
      return gesture(`Choose "${text}"`, () => list.selectOption(text!), true);
    }
    case 'press': {
      const key = action.key!;
      if (ref) await (await target()).focus();
      const field = /^(Shift\+)?(.|(Key|Digit|Numpad)\w)$/u.test(key) && (await findFocusedElement(page));
      if (field) await enter(field);
      const isPlain = MOVING_KEY.test(key) || (!!field && (await describeElement(field)).isPlain);
      return gesture(`Press ${key}`, () => page.keyboard.press(key), isPlain);
    }
    case 'type': {
      const field = await target();
      await enter(field);
      const words = `Press Enter in "${(await describeElement(field)).label}"`;
      await field.fill(text!);
      if (!action.submit) return undefined;
      // What the typing sets off, such as suggestions, is no part of the submit.
      await tab.settle();
      return gesture(words, () => page.keyboard.press('Enter'));
    }
    case 'upload': {
      const button = await target();
      // The model may have named any button.
      const words = `Click "${(await describeElement(button)).label}" to upload ${action.path}`;
      await gate?.press(tab, words);
      const [chooser] = await Promise.all([
        page.waitForEvent('filechooser'),
        tab.makeGesture(words, () => button.click()),
      ]);
      await enter(chooser.element());
      // Playwright tells the type from the name.
      const file = { name: action.file!.name, mimeType: '', buffer: Buffer.from(action.file!.bytes) };
      return tab.makeGesture(words, () => chooser.setFiles(file));
    }
    case 'accept':
    case 'dismiss':
      return gesture(
        `${action.action === 'accept' ? 'Accept' : 'Dismiss'} the dialog`,
        () => answer(tab, action, supervisor),
        true,
      );
    default:
      return undefined;
  }
}

async function open(page: Page, url: string): Promise<void> {
  try {
    await page.goto(url, { waitUntil: 'commit' });
  } catch (error) {
    if (String(error).includes('Download is starting')) return;
    // Chromium's page about the error comes a moment later, and would cut into the next action.
    if (/net::ERR_(?!ABORTED)/.test(String(error))) {
      await page.waitForURL('chrome-error://**', { timeout: WAIT_MS }).catch(() => undefined);
    }
    throw error;
  }
}

async function answer(tab: Tab, { action, text }: BrowserAction, supervisor: Supervisor): Promise<void> {
  const { dialog } = tab;
  if (!dialog) throw new Error('No dialog is open.');
  if (action === 'accept' && text && dialog.type() === 'prompt') {
    // A dialog does not say which frame opened it.
    const origins = new Set(tab.page.frames().map((frame) => webOrigin(frame.url())));
    await supervisor.enter({
      origin: origins.size === 1 ? [...origins][0] : undefined,
      payment: holdsCardNumber(text) ? dialog.message() : undefined,
    });
  }
  tab.dialog = undefined;
  await (action === 'accept' ? dialog.accept(text ?? dialog.defaultValue()) : dialog.dismiss());
}

/** A frame with no address of its own, as text editors use, is its parent's if the parent can read it. */
async function originOf(frame: Frame | null): Promise<string | undefined> {
  const own = frame && webOrigin(frame.url());
  if (own || !frame?.parentFrame()) return own ?? undefined;
  const holder = await frame.frameElement();
  const isParents = await holder.evaluate(
    (element: { contentDocument?: object }) => !!element.contentDocument,
  );
  return isParents ? originOf(frame.parentFrame()) : undefined;
}

function webOrigin(url: string): string | undefined {
  const origin = URL.parse(url)?.origin;
  return origin?.startsWith('http') ? origin : undefined;
}
