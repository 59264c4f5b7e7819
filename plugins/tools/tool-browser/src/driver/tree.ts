import { oneLine } from '@claw/core/lib';
import type { Page } from 'playwright-core';
import { type AriaNode, descendants } from './outline.ts';

const EDITORS = '[contenteditable]:not([contenteditable=false])';
const LAZY_FRAMES = 'iframe[loading=lazy]';
const FRAMES_MS = 3000;
const LARGE_PAGE_MS = 15_000;

/** A page's accessibility tree, with that of each frame that has loaded. */
export async function readAriaTree(page: Page): Promise<AriaNode[]> {
  // Playwright takes a text editor with no role for plain text, and waits for frames that load only on sight.
  const [editors] = await Promise.all([
    page.locator(EDITORS).evaluateAll((all) => all.map((each) => (each.role ??= 'textbox')).length),
    page.locator(LAZY_FRAMES).evaluateAll((all) => all.forEach((each) => each.removeAttribute('loading'))),
  ]);
  // When the time is up, a frame that is still awaited is left out. Only the page's own slowness fails.
  const read = (timeout: number): Promise<AriaNode[]> =>
    page.ariaSnapshotJSON({ mode: 'ai', timeout }) as Promise<AriaNode[]>;
  const quick = page.frames().length > 1 && (await read(FRAMES_MS).catch(() => undefined));
  const tree = quick || (await read(LARGE_PAGE_MS));
  if (editors > 0) await addEditorsTexts(page, tree);
  return tree;
}

async function addEditorsTexts(page: Page, tree: AriaNode[]): Promise<void> {
  for (const field of descendants(tree)) {
    if (field.role !== 'textbox' || !field.ref || field.text) continue;
    const text = await page.locator(`aria-ref=${field.ref}`).innerText();
    if (text) Object.assign(field, { text: oneLine(text), children: [] });
  }
}
