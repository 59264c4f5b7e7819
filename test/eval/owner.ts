import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import {
  type Item,
  KEY_HEADER,
  type Page,
  type Update,
} from '../../plugins/channels/channel-web/src/protocol.ts';

/** An owner in the web app, who says yes to every question and never "always". */
export class Owner {
  /** The text of each question that was approved, by the reply that approved it. */
  readonly approved = new Map<string, string>();
  readonly #origin: string;
  readonly #headers: Record<string, string> = {};
  readonly #left = new AbortController();
  readonly #disconnected = new AbortController();

  private constructor(origin: string) {
    this.#origin = origin;
  }

  static async signIn(link: string): Promise<Owner> {
    const owner = new Owner(new URL(link).origin);
    const response = await owner.#request('sign-in', { code: link.split('#link=')[1]! });
    owner.#headers.cookie = response.headers.get('set-cookie')!.split(';')[0]!;
    owner.#headers[KEY_HEADER] = ((await response.json()) as { key: string }).key;
    owner
      .#approveQuestions(await owner.#request('chat/main/updates'))
      .catch((error: unknown) => owner.#disconnected.abort(error));
    return owner;
  }

  /** Resolves once claw has stored the message. */
  async say(text: string, fields: Record<string, string> = {}): Promise<void> {
    await this.#request('chat/main/messages', { id: crypto.randomUUID(), text, ...fields });
  }

  /** What the chat shows after the owner's last message. */
  async readAnswer(): Promise<{ reply: string; attachments: string[]; problem?: string }> {
    const answer = await this.#itemsAfterLastMessage();
    const said = answer.filter(({ kind }) => kind === 'agent');
    return {
      reply: said.map(({ text }) => text).join('\n'),
      attachments: await Promise.all(said.flatMap((item) => this.#download(item))),
      problem: answer.findLast(({ kind }) => kind === 'problem')?.text,
    };
  }

  /** Presses Keep under each offer to change the lasting notes, which counts as an approval. */
  async keepWhatIsOffered(): Promise<void> {
    for (const { text, buttons = [] } of await this.#itemsAfterLastMessage()) {
      for (const { reply } of buttons.filter((button) => /^\/keep \w+$/.test(button.reply)))
        await this.#approve(reply, text);
    }
  }

  throwIfDisconnected(): void {
    this.#disconnected.signal.throwIfAborted();
  }

  leave(): void {
    this.#left.abort();
  }

  async #itemsAfterLastMessage(): Promise<Item[]> {
    const response = await this.#request(`chat/main/before/${Number.MAX_SAFE_INTEGER}`);
    const { items } = (await response.json()) as Page;
    return items.slice(items.findLastIndex(({ kind }) => kind === 'owner') + 1);
  }

  async #approve(reply: string, question: string): Promise<void> {
    if (this.approved.has(reply)) return;
    this.approved.set(reply, question);
    await this.say(reply, { pressed: 'true' });
  }

  #download({ id, files = [] }: Item): Promise<string>[] {
    return files.map(async (_, index) => (await this.#request(`chat/main/files/${id}/${index}`)).text());
  }

  async #approveQuestions(updates: Response): Promise<never> {
    const input = Readable.fromWeb(updates.body!).on('error', () => {});
    for await (const line of createInterface({ input })) {
      // The first choice is the narrowest yes.
      for (const { text, choices } of (JSON.parse(line) as Update).questions ?? [])
        await this.#approve(choices[0]!.reply, text);
    }
    throw new Error('The gateway closed the chat.');
  }

  async #request(path: string, fields?: Record<string, string>): Promise<Response> {
    const response = await fetch(`${this.#origin}/web/api/${path}`, {
      headers: this.#headers,
      signal: this.#left.signal,
      ...(fields && { method: 'POST', body: new URLSearchParams(fields) }),
    });
    if (!response.ok) throw new Error(`The web app refused ${path}: ${await response.text()}`);
    return response;
  }
}
