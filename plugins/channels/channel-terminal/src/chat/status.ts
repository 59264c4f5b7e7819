import { oneLine } from '@claw/core/lib';
import { type Component, Loader, truncateToWidth, type TUI } from '@earendil-works/pi-tui';
import { replaceControls } from '../text.ts';
import { accent, dim } from './theme.ts';

export interface StatusState {
  /** Text beside the spinner. */
  busy?: string;
  /** Text in its place. */
  hint?: string;
  queued: string[];
}

/** The lines right above the input. There is always one, so that the input does not jump. */
export class StatusLine implements Component {
  readonly #spinner: Loader;
  #state: StatusState = { queued: [] };

  constructor(tui: TUI) {
    this.#spinner = new Loader(tui, accent, dim, '');
    this.#spinner.stop();
  }

  set(state: StatusState): void {
    const before = this.#state.busy;
    this.#state = state;
    if (state.busy === before) return;
    if (!state.busy) return this.#spinner.stop();
    this.#spinner.setMessage(state.busy);
    if (!before) this.#spinner.start();
  }

  render(width: number): readonly string[] {
    const { busy, hint = '', queued } = this.#state;
    const lines = [
      ...queued.map((text) => dim(`  Queued: ${replaceControls(oneLine(text, 200))}`)),
      // The spinner puts a blank line and a margin before itself.
      busy ? this.#spinner.render(1000).at(-1)!.trim() : dim(`  ${hint}`),
    ];
    return ['', ...lines.map((line) => truncateToWidth(line, width, '…'))];
  }

  invalidate(): void {}
}
