import type { Page } from 'playwright-core';
import { type AriaNode, descendants, FIELDS } from './outline.ts';

const HIDDEN = '(hidden)';
const MAX_KEPT_PASSWORDS = 50;
/** Hiding every "a" on a page would tell that "a" is the password. */
const MIN_MASKED_CHARS = 4;

/**
 * The values that have been seen in password fields. They stay hidden wherever they turn up: in the name of
 * a row around the field, or in the field itself after "Show password".
 */
export class Passwords {
  #seen: string[] = [];

  /** Hides the values of a page's password fields in its tree, and remembers them. */
  async hideIn(page: Page, tree: AriaNode[]): Promise<void> {
    const filled = descendants(tree).filter(({ role, text }) => FIELDS.has(role) && text);
    await Promise.all(
      Array.from(filled, async (field) => {
        const type = await typeOf(page, field);
        if (type === 'password') this.#remember(field.text!);
        if (type === 'password' || type === 'unknown') field.text = HIDDEN;
      }),
    );
  }

  mask(text: string): string {
    if (this.#seen.includes(text)) return HIDDEN;
    const sought = this.#seen.filter(({ length }) => length >= MIN_MASKED_CHARS);
    return sought.reduce((rest, value) => rest.replaceAll(value, HIDDEN), text);
  }

  #remember(value: string): void {
    // A form may put it in the next page's URL.
    const inUrl = new URLSearchParams({ '': value }).toString().slice(1);
    this.#seen = [...new Set([value, inUrl, ...this.#seen])].slice(0, MAX_KEPT_PASSWORDS);
  }
}

async function typeOf(page: Page, { ref }: AriaNode): Promise<string | undefined> {
  if (!ref) return 'unknown';
  const type = await page
    .locator(`aria-ref=${ref}`)
    .getAttribute('type', { timeout: 2000 })
    .catch(() => 'unknown');
  return type?.toLowerCase();
}
