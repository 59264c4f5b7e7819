import { oneLine } from '@claw/core/lib';
import type { BrowserAction, ActionResult } from '../protocol.ts';
import { splitIntoParts, type OutlineLine, buildOutline } from './outline.ts';
import type { Passwords } from './passwords.ts';
import type { Tab } from './tab.ts';
import { readAriaTree } from './tree.ts';

export type PageView = Pick<ActionResult, 'text' | 'links' | 'screenshot'>;

const MAX_PART_CHARS = 12_000;
/** After these the model wants the whole page. After any other, what changed is enough. */
const WHOLE = new Set<BrowserAction['action']>(['open', 'back', 'tab', 'close', 'snapshot']);

/** What the model is shown of a page after an action. */
export async function viewPage(tab: Tab, action: BrowserAction, passwords: Passwords): Promise<PageView> {
  const { page } = tab;
  const mask = (text: string): string => passwords.mask(text);
  const heading = async (): Promise<string> =>
    `Page: ${oneLine(mask(await page.title()), 200)} <${oneLine(mask(page.url()), 500)}>`;
  if (page.url().startsWith('chrome-error:')) return { text: 'The page did not load.', links: [] };
  if (action.action === 'screenshot') {
    const screenshot = await page.screenshot({ type: 'jpeg', quality: 75, timeout: 0 });
    return { text: await heading(), links: [], screenshot };
  }

  const tree = await readAriaTree(page);
  await passwords.hideIn(page, tree);
  const url = page.url();
  const lines = buildOutline(tree, { base: url, links: !!action.links, mask });
  const before = tab.shown?.url === url && !WHOLE.has(action.action) ? tab.shown.lines : undefined;
  tab.shown = { url, lines };

  const size = Math.min(MAX_PART_CHARS, action.outputLimit * 0.7);
  const body = (before && changes(before, lines, size)) ?? part(lines, action.part ?? 1, size);
  return {
    text: [await heading(), ...body.map(({ text }) => text)].join('\n'),
    links: [mask(url), ...body.flatMap(({ link }) => link ?? [])],
  };
}

/** Nothing, if the page itself would be about as short. */
function changes(before: OutlineLine[], after: OutlineLine[], size: number): OutlineLine[] | undefined {
  const changed = [...lacking(before, after, '-'), ...lacking(after, before, '+')];
  if (changed.length === 0) {
    const isReordered = after.some(({ text }, index) => text !== before[index]!.text);
    return isReordered ? undefined : [{ text: 'Nothing changed.' }];
  }
  const isShort = changed.length < after.length && splitIntoParts(changed, size).length === 1;
  return isShort ? [{ text: 'Changed:' }, ...changed] : undefined;
}

/** The lines that `others` lacks, or has fewer of. */
function lacking(lines: OutlineLine[], others: OutlineLine[], sign: string): OutlineLine[] {
  const left = Map.groupBy(others, ({ text }) => text);
  return lines
    .filter(({ text }) => !left.get(text)?.pop())
    .map((line) => ({ ...line, text: `${sign} ${line.text.trim()}` }));
}

function part(lines: OutlineLine[], wanted: number, size: number): OutlineLine[] {
  if (lines.length === 0) return [{ text: 'The page shows no text. Try "wait" or "screenshot".' }];
  const parts = splitIntoParts(lines, size);
  const number = Math.min(wanted, parts.length);
  const more = number < parts.length ? ` For the next, use "snapshot" with part ${number + 1}.` : '';
  return [
    ...parts[number - 1]!,
    ...(parts.length > 1 ? [{ text: `(Part ${number} of ${parts.length}.${more})` }] : []),
  ];
}
