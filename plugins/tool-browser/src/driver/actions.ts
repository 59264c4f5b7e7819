import { setTimeout } from 'node:timers/promises';
import type { ElementHandle, Frame, Page } from 'playwright-core';
import type { Action, Supervisor } from '../protocol.ts';
import type { Tab } from './tab.ts';

const WAIT_MS = 2000;
const WAIT_FOR_TEXT_MS = 20_000;
const SCROLL_PIXELS = 700;

/** Does to a page what an action says. Those that only choose a tab or look at it do nothing here. */
export async function perform(tab: Tab, action: Action, supervisor: Supervisor): Promise<unknown> {
  const { page } = tab;
  const { text, ref } = action;
  const target = (): Promise<ElementHandle> => tab.element(ref!);
  const entered = async (element: ElementHandle): Promise<ElementHandle> => {
    await supervisor.enter(await originOf(await element.ownerFrame()));
    return element;
  };

  switch (action.action) {
    case 'open':
      return open(page, action.url!);
    case 'back':
      return page.goBack({ waitUntil: 'commit' });
    case 'wait':
      if (!text) return setTimeout(WAIT_MS);
      return page.getByText(text).filter({ visible: true }).first().waitFor({ timeout: WAIT_FOR_TEXT_MS });
    case 'click':
      // A slow answer to a click is no failure, or the model would order twice.
      return (await target()).click({ noWaitAfter: true });
    case 'hover':
      return (await target()).hover();
    case 'scroll':
      if (ref) return (await target()).scrollIntoViewIfNeeded();
      return page.mouse.wheel(0, SCROLL_PIXELS);
    case 'select':
      return (await target()).selectOption(text!);
    case 'press':
      if (ref) await (await target()).focus();
      return page.keyboard.press(action.key!);
    case 'type': {
      const field = await entered(await target());
      await field.fill(text!);
      return action.submit && page.keyboard.press('Enter');
    }
    case 'upload': {
      const button = await target();
      const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button.click()]);
      await entered(chooser.element());
      // Playwright tells the type from the name.
      return chooser.setFiles({
        name: action.file!.name,
        mimeType: '',
        buffer: Buffer.from(action.file!.bytes),
      });
    }
    case 'accept':
    case 'dismiss':
      return answer(tab, action, supervisor);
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

async function answer(tab: Tab, { action, text }: Action, supervisor: Supervisor): Promise<void> {
  const { dialog } = tab;
  if (!dialog) throw new Error('No dialog is open.');
  if (action === 'accept' && text && dialog.type() === 'prompt') {
    // A dialog does not say which frame opened it.
    const origins = new Set(tab.page.frames().map((frame) => webOrigin(frame.url())));
    await supervisor.enter(origins.size === 1 ? [...origins][0] : undefined);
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
