import type { Account } from './account.ts';

/** claw renews "typing" sooner than this for as long as it works. */
const LAPSE_MS = 6000;
const STATUSES = { typing: 1, stopped: 2 };

/** "Typing" needs a ticket for each person, and is taken back by hand. */
export class Typing {
  readonly #account: Account;
  readonly #tickets = new Map<string, string>();
  readonly #lapses = new Map<string, NodeJS.Timeout>();

  constructor(account: Account) {
    this.#account = account;
    account.signal.addEventListener('abort', () => this.#lapses.forEach((timer) => clearTimeout(timer)));
  }

  async start(user: string): Promise<void> {
    clearTimeout(this.#lapses.get(user));
    this.#lapses.set(user, setTimeout(() => this.stop(user), LAPSE_MS).unref());
    await this.#tell(user);
  }

  stop(user: string): void {
    clearTimeout(this.#lapses.get(user));
    if (this.#lapses.delete(user)) this.#tell(user).catch(() => {});
  }

  /** The status is read once the ticket is there, since the reply may have gone out meanwhile. */
  async #tell(user: string): Promise<void> {
    const { api, signal } = this.#account;
    const ticket = this.#tickets.get(user) ?? (await this.#newTicket(user));
    if (!ticket) return;
    const status = this.#lapses.has(user) ? STATUSES.typing : STATUSES.stopped;
    try {
      await api.post('sendtyping', { ilink_user_id: user, typing_ticket: ticket, status }, { signal });
      this.#tickets.set(user, ticket);
    } catch (error) {
      this.#tickets.delete(user);
      throw error;
    }
  }

  async #newTicket(user: string): Promise<string | undefined> {
    const { api, state, signal } = this.#account;
    const fields = { ilink_user_id: user, context_token: state.contextToken(user) };
    return (await api.post<{ typing_ticket?: string }>('getconfig', fields, { signal })).typing_ticket;
  }
}
