import type { ChannelLink } from '@claw/core';

/** What is kept for one bot. A login that brings another bot begins afresh. */
export class AccountState {
  readonly #link: Pick<ChannelLink, 'recall' | 'remember'>;
  /** The format's version, and the bot. */
  readonly #prefix: string;

  constructor(link: Pick<ChannelLink, 'recall' | 'remember'>, bot: string) {
    this.#link = link;
    this.#prefix = `v1 ${bot}`;
  }

  /** A poll with it acknowledges every message before it. */
  get cursor(): string {
    return this.#link.recall(`${this.#prefix} cursor`) ?? '';
  }

  set cursor(value: string) {
    if (value !== this.cursor) this.#link.remember(`${this.#prefix} cursor`, value);
  }

  /** The permission to write to a person, which came with their newest message. */
  contextToken(user: string): string | undefined {
    return this.#context(user).token;
  }

  /** Returns whether it is news. A message that is delivered again must not bring back its spent token. */
  keepContextToken(user: string, token: string, at = 0): boolean {
    const kept = this.#context(user);
    if (token === kept.token || (at > 0 && at < kept.at)) return false;
    this.#link.remember(`${this.#prefix} context ${user}`, JSON.stringify({ token, at }));
    return true;
  }

  #context(user: string): { token?: string; at: number } {
    return JSON.parse(this.#link.recall(`${this.#prefix} context ${user}`) ?? '{"at":0}');
  }
}
