import { basename } from 'node:path';
import type { Call, Policy } from '@claw/core';
import { readBytes } from '@claw/core/lib';
import { destinationOf } from '@claw/core/lib/network';
import { type BrowserAction, type BrowserArgs, MAX_FILE_BYTES } from './protocol.ts';

const NEEDS: Partial<Record<BrowserArgs['action'], (keyof BrowserArgs)[]>> = {
  open: ['url'],
  tab: ['tab'],
  click: ['ref'],
  hover: ['ref'],
  type: ['ref', 'text'],
  select: ['ref', 'text'],
  press: ['key'],
  upload: ['ref', 'path'],
};
const ONE_KEY = /^((Control|Shift|Alt|Meta|ControlOrMeta)\+)*(\w+|.)$/;
const PASTE = /(Control|Meta)\+(.*\+)?(Key)?v$|Insert|Numpad0/i;

/**
 * Checks a call before the browser hears of it, asking the owner where the policy says so. `isOwnersChoice` may
 * ask them too, about a whole site.
 */
export async function prepareAction(
  policy: Policy,
  args: BrowserArgs,
  call: Call,
  isOwnersChoice: (url: URL) => Promise<boolean>,
): Promise<BrowserAction> {
  const missing = NEEDS[args.action]?.filter((name) => args[name] === undefined) ?? [];
  if (missing.length > 0) throw new Error(`"${args.action}" needs ${missing.join(' and ')}.`);
  const action: BrowserAction = { ...args, outputLimit: call.outputLimit };

  if (args.action === 'press') action.key = parseKey(args.key!);
  if (args.action === 'open') {
    const url = parseWebAddress(args.url!);
    await policy.visit((await isOwnersChoice(url)) ? { ...call, exposed: false } : call, url.href);
    await policy.reach(call, destinationOf(url));
    action.url = url.href;
  }
  if (args.action === 'upload') {
    const bytes = readBytes(await policy.open(call, args.path!), MAX_FILE_BYTES);
    action.file = { name: basename(args.path!), bytes };
  }
  return action;
}

/** A chord of many letters, or pasting, would put a text into a page with no question. */
function parseKey(given: string): string {
  const key = given.replace(/\bctrl\+/i, 'Control+');
  if (PASTE.test(key)) throw new Error('The browser does not paste. Use "type".');
  if (ONE_KEY.test(key)) return key;
  throw new Error(`"${given}" is not one key. Write one such as Enter or Control+a, or use "type".`);
}

/** Takes `example.com/cart` for `https://example.com/cart`. */
export function parseWebAddress(given: string): URL {
  const text = given.trim();
  const url = URL.parse(/^[a-z][\w+.-]*:(?!\d)/i.test(text) ? text : `https://${text}`);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Error(`The browser opens only http and https URLs, and "${given}" is not one.`);
}
