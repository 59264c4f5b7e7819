import { oneLine } from '@claw/core/lib';
import { holdsCardNumber } from '@claw/core/lib/conversation';
import type { ElementHandle, Frame, Page } from 'playwright-core';

const PAYMENT =
  /\bcc[-_ ]?(num|csc|cvv|exp|name)|card[-_ ]?(num|no\b|holder|code|verif)|(credit|debit)[-_ ]?card|(?<![a-z])(cv[cv]2?|csc|iban)(?![a-z])|(routing|account)[-_ ]?num|sort[-_ ]?code|kartennummer|numéro de carte|número de (la )?tarjeta|номер карты|卡号|カード番号|카드 ?번호/i;

/** What an element says of itself. */
export interface ElementDescription {
  /** What a person would call it. */
  label: string;
  /** Its attributes and its labels. */
  hints: string;
  /** It takes a password, or a code that signs in. */
  isSecret: boolean;
  /** To click it only follows a link, or moves to a field. */
  isPlain: boolean;
}

/** As much of a DOM element as is read here. */
interface PageElement {
  labels?: Iterable<{ innerText: string }>;
  innerText?: string;
  getAttribute(name: string): string | null;
  closest(selector: string): PageElement | null;
  matches(selector: string): boolean;
}

export async function describeElement(handle: ElementHandle): Promise<ElementDescription> {
  const { names, attributes, isSecret, isPlain } = await handle.evaluate((node) => {
    const element = node as unknown as PageElement;
    const isButton = element.matches('input:is([type=submit], [type=button])');
    const isField = element.matches(
      'select, textarea, [contenteditable], input:not([type=submit], [type=button], [type=image], [type=checkbox], [type=radio])',
    );
    return {
      names: [
        element.getAttribute('aria-label'),
        ...Array.from(element.labels ?? [], ({ innerText }) => innerText),
        isField
          ? element.getAttribute('placeholder')
          : isButton
            ? element.getAttribute('value')
            : element.innerText,
      ],
      attributes: ['name', 'id', 'autocomplete'].map((name) => element.getAttribute(name)),
      isSecret: element.matches('[type=password i], [autocomplete=one-time-code]'),
      isPlain: isField || !!element.closest('a[href]:not([href^="#"], [href^="javascript:"])'),
    };
  });
  const label = oneLine(
    names.find((name) => name?.trim()) ?? attributes[0] ?? 'an element with no name',
    100,
  );
  return { label, hints: [...names, ...attributes].join(' ').slice(0, 1000), isSecret, isPlain };
}

export function isPayment({ hints }: ElementDescription, text = ''): boolean {
  return PAYMENT.test(hints) || holdsCardNumber(text);
}

/** The element that a key would go to, in whatever frame or shadow tree. */
export async function findFocusedElement(frame: Frame | Page): Promise<ElementHandle | undefined> {
  const handle = await frame.evaluateHandle(
    '(function inner(element) { return element?.shadowRoot?.activeElement ? inner(element.shadowRoot.activeElement) : element; })(document.activeElement)',
  );
  const element = handle.asElement() ?? undefined;
  const inside = await element?.contentFrame();
  return inside ? findFocusedElement(inside) : element;
}
