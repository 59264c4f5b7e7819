// Small things that several pages use.
import type { ComponentChildren, JSX } from 'preact';

const ICONS = {
  send: 'M12 19V5M6 11l6-6 6 6',
  stop: 'M8 8h8v8H8z',
  attach: 'M12 5v14M5 12h14',
  close: 'M7 7l10 10M17 7L7 17',
  file: 'M12 4v11M7 11l5 5 5-5M5 20h14',
};

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export function Icon({ name }: { name: keyof typeof ICONS }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function Time({ at }: { at: number }): JSX.Element {
  const date = new Date(at);
  const format = date.toDateString() === new Date().toDateString() ? TIME : DATE_AND_TIME;
  return <time dateTime={date.toISOString()}>{format.format(date)}</time>;
}

export function Problem({ text }: { text?: string }): JSX.Element | null {
  return text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;
}

export function Sheet({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <main class="sheet" tabIndex={-1}>
      <div class="column">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

/** Handles a form in the page, and gives its text fields. */
export function onSubmit(
  handle: (fields: Record<string, string>, form: HTMLFormElement) => void,
): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    handle(Object.fromEntries(new FormData(form)) as Record<string, string>, form);
  };
}
