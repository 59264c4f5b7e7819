import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { codeOf, oneLine } from '@claw/core/lib';
import { SetupError } from '@claw/core/lib/system';

/** Models place their clicks well only on an image of about this size, and providers shrink larger ones. */
const MAX_SCREENSHOT_SIZE = { width: 1366, height: 800 };
const MAX_PROGRAM_MS = 60_000;
const PACKAGES = { xdotool: 'xdotool', import: 'imagemagick' };

/** Of a screenshot. One of its pixels is `scale` of the screen's. */
export interface ScreenSize {
  width: number;
  height: number;
  scale: number;
}

/** A program's arguments, and the text on its input. */
export interface ScreenInput {
  words: (string | number)[];
  text?: string;
}

/** An X display, which xdotool drives and ImageMagick captures. */
export class Screen {
  readonly display?: string;
  readonly #signal: AbortSignal;

  constructor(display: string | undefined, signal: AbortSignal) {
    this.display = display ?? process.env.DISPLAY;
    this.#signal = signal;
  }

  /** Throws a `SetupError` unless both programs and the display are there. */
  async size(): Promise<ScreenSize> {
    await this.#run('import', { words: ['-version'] });
    const printed = String(await this.#run('xdotool', { words: ['getdisplaygeometry'] }));
    const [width = 0, height = 0] = printed.split(' ').map(Number);
    const scale = Math.max(1, width / MAX_SCREENSHOT_SIZE.width, height / MAX_SCREENSHOT_SIZE.height);
    return { width: Math.round(width / scale), height: Math.round(height / scale), scale };
  }

  async send(input: ScreenInput): Promise<void> {
    await this.#run('xdotool', input);
  }

  capture({ width, height }: ScreenSize): Promise<Buffer> {
    const words = ['-silent', '-window', 'root', '-resize', `${width}x${height}!`, '-quality', 85, 'jpeg:-'];
    return this.#run('import', { words });
  }

  async #run(program: keyof typeof PACKAGES, { words, text }: ScreenInput): Promise<Buffer> {
    const naming = '`claw desktop enable --display :0`';
    if (!this.display)
      throw new SetupError('Desktop control has no X display.', `Name one, as in ${naming}.`);

    const { PATH, HOME, XAUTHORITY } = process.env;
    const running = promisify(execFile)(program, words.map(String), {
      // xdotool reads its text in the locale's encoding.
      env: { PATH, HOME, XAUTHORITY, DISPLAY: this.display, LC_ALL: 'C.UTF-8' },
      encoding: 'buffer',
      maxBuffer: 16 * 2 ** 20,
      timeout: MAX_PROGRAM_MS,
      signal: this.#signal,
    });
    running.child.stdin!.on('error', () => undefined).end(text);

    const { stdout, stderr } = await running.catch((error: Error) => {
      if (codeOf(error) === 'ENOENT') {
        const install = `Install it (on Debian: \`sudo apt install ${PACKAGES[program]}\`).`;
        throw new SetupError(`Desktop control needs ${PACKAGES[program]}, which was not found.`, install);
      }
      if (/open (display|X server)/.test(error.message)) {
        const fix = `Start it, or name another, as in ${naming}.`;
        throw new SetupError(`The X display ${this.display} cannot be opened.`, fix);
      }
      throw new Error(oneLine(error.message, 300));
    });
    // xdotool only warns of this, and exits with 0.
    const unknown = /No such key name '(.*)'/.exec(String(stderr))?.[1];
    if (unknown) throw new Error(`X has no key named "${unknown}". Write one such as Return, F5 or ctrl+s.`);
    return stdout;
  }
}
