import type { Shape } from '@claw/core';
import type manifest from './manifest.ts';
import type { ScreenInput, ScreenSize } from './screen.ts';

export type DesktopArgs = Shape<(typeof manifest)['contributes']['tools']['desktop'], 'parameters'>;

const BUTTONS = { left: 1, middle: 2, right: 3, wheelUp: 4, wheelDown: 5 };
/** What models call keys, in lower case, to what X calls them. */
const KEYS: ReadonlyMap<string, string> = new Map([
  ...'Return Escape Tab space BackSpace Delete Home End Up Down Left Right'
    .split(' ')
    .map((key) => [key.toLowerCase(), key] as const),
  ...Object.entries({
    enter: 'Return',
    esc: 'Escape',
    pageup: 'Page_Up',
    pagedown: 'Page_Down',
    win: 'super',
  }),
]);

/** What to tell xdotool for an action, which for a screenshot is nothing. Throws if the action is not whole. */
export function toScreenInput(args: DesktopArgs, size: ScreenSize): ScreenInput | undefined {
  function needed<Name extends keyof DesktopArgs>(name: Name): NonNullable<DesktopArgs[Name]> {
    const value = args[name];
    if (value === undefined) throw new Error(`"${args.action}" needs ${name}.`);
    return value;
  }
  function moveTo(x = needed('x'), y = needed('y')): ScreenInput['words'] {
    if (x >= size.width || y >= size.height) {
      throw new Error(`${x}, ${y} is off the screen, which is ${size.width} by ${size.height}.`);
    }
    return ['mousemove', Math.round(x * size.scale), Math.round(y * size.scale)];
  }
  const button = BUTTONS[args.button ?? 'left'];

  switch (args.action) {
    case 'move':
      return { words: moveTo() };
    case 'click':
      return { words: [...moveTo(), 'click', '--repeat', args.double ? 2 : 1, button] };
    case 'drag': {
      const [from, to] = [moveTo(), moveTo(needed('toX'), needed('toY'))];
      return { words: [...from, 'mousedown', button, 'sleep', 0.1, ...to, 'sleep', 0.1, 'mouseup', button] };
    }
    case 'scroll': {
      const notches = needed('down');
      if (notches === 0) return undefined;
      const wheel = notches < 0 ? BUTTONS.wheelUp : BUTTONS.wheelDown;
      return { words: [...moveTo(), 'click', '--repeat', Math.abs(notches), '--delay', 20, wheel] };
    }
    case 'type':
      return { words: ['type', '--file', '-'], text: needed('text').replaceAll(/\r?\n/g, '\r') };
    case 'key':
      return { words: ['key', chord(needed('text'))] };
    default:
      return undefined;
  }
}

function chord(given: string): string {
  const keys = given.split('+').map((key) => key.trim());
  if (!keys.every((key) => /^\w+$/.test(key))) {
    throw new Error(`"${given}" is not a key. Write one such as Return, F5, ctrl+s or ctrl+plus.`);
  }
  return keys
    .map((key) => {
      // To xdotool, ctrl+S means ctrl+shift+s.
      if (keys.length > 1 && key.length === 1) return key.toLowerCase();
      if (/^f\d+$/.test(key)) return key.toUpperCase();
      return KEYS.get(key.toLowerCase().replace(/^arrow/, '')) ?? key;
    })
    .join('+');
}
