import { backoffMs, pause } from '@claw/core/lib';
import { DisconnectReason } from 'baileys';
import { type Parts, Receiver } from './receiver.ts';
import { type Attempt, type Closing, dial } from './socket.ts';

/** A connection that lasts this long has worked, and the back-off begins afresh. */
const STEADY_MS = 60_000;

/** Keeps one account connected until it is stopped, or until trying again could only do harm. */
export class Session {
  /** Set while WhatsApp is connected. */
  current?: Attempt;
  readonly #parts: Parts;
  readonly #receiver: Receiver;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#receiver = new Receiver(parts);
  }

  async run(): Promise<void> {
    const { link, vault, signal } = this.#parts;
    for (let failures = 1; !signal.aborted; failures++) {
      const startedAt = Date.now();
      const { code, reason } = await this.#connect();
      if (signal.aborted) break;
      if (code === DisconnectReason.loggedOut) vault.unlink();
      const lasting = lastingProblem(code, link.name);
      link.report(lasting ?? `The connection to WhatsApp ended: ${reason}`);
      if (lasting) break;
      if (Date.now() - startedAt > STEADY_MS) failures = 1;
      await pause(backoffMs(failures, 250, 60_000), signal);
    }
    await this.#receiver.idle;
  }

  async #connect(): Promise<Closing> {
    const { link, vault, network, signal } = this.#parts;
    const attempt: Attempt = dial(network, vault, (message) => this.#receiver.wants(message, attempt.socket));
    const { socket, opened, closed } = attempt;
    const end = (): void => void socket.end(undefined);
    const alive = (): void => {
      if (this.current === attempt) link.report(this.#receiver.problem);
    };
    signal.addEventListener('abort', end);
    // Frames include the answers to baileys' pings, so a quiet account is seen to be healthy.
    socket.ws.on('frame', alive);
    socket.ev.on('messages.upsert', ({ messages }) => this.#receiver.take(messages, socket));
    this.#receiver.take([], socket);

    if (!(await Promise.race([opened, closed]))) {
      this.current = attempt;
      alive();
      link.ready();
      // The last connection may have been decrypting a message as it ended.
      this.#receiver.take([], socket);
    }
    const closing = await closed;
    this.current = undefined;
    signal.removeEventListener('abort', end);
    return closing;
  }
}

export function notLinked(account: string): string {
  return `WhatsApp is not linked, or was logged out. Link it with: claw channel login ${account}`;
}

function lastingProblem(code: number | undefined, account: string): string | undefined {
  if (code === DisconnectReason.loggedOut) return notLinked(account);
  if (code === DisconnectReason.forbidden)
    return 'WhatsApp has blocked this account. Look at the app on its phone.';
  if (code === DisconnectReason.connectionReplaced)
    return 'Another program is using this link to WhatsApp. Stop it, then run: claw gateway restart';
  return undefined;
}
