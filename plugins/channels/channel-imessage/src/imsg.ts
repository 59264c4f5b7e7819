import { spawn } from 'node:child_process';
import { codeOf, messageOf, oneLine, within } from '@claw/core/lib';

export interface Settings {
  program: string;
  db?: string;
  mention: string;
}

export interface Attachment {
  transfer_name: string;
  original_path: string;
  converted_path?: string;
}

export interface Message {
  /** Its row in Messages' database. */
  id: number;
  guid: string;
  chat_id: number;
  chat_guid: string;
  is_group: boolean;
  is_from_me: boolean;
  sender: string;
  sender_name?: string;
  /** The account's own number or address that the message went through. */
  destination_caller_id?: string;
  thread_originator_guid?: string;
  text: string;
  created_at: string;
  attachments?: Attachment[];
}

interface Frame {
  id?: number;
  result?: unknown;
  error?: { code: number; message: string; data?: string };
  method?: string;
  params?: { message?: Message; error?: { message: string } };
}

/** An error that imsg answered with. */
export class RpcError extends Error {
  readonly code: number;

  constructor({ code, message, data = message }: NonNullable<Frame['error']>) {
    const fix = 'imsg cannot read Messages. Give Full Disk Access to the program that starts claw.';
    super(data.includes('Full Disk Access') ? fix : `imsg: ${oneLine(data, 300)}`);
    this.code = code;
  }
}

/** One run of `imsg rpc`, which speaks JSON-RPC with one object on each line. */
export class Imsg {
  /** Rejects when the program or its watch has ended. */
  readonly ended: Promise<never>;
  onMessage?: (message: Message) => void;
  readonly #child;
  readonly #calls = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #fail: (error: Error) => void;
  #failure?: unknown;
  #lastId = 0;

  constructor({ program, db }: Settings) {
    ({ promise: this.ended, reject: this.#fail } = Promise.withResolvers<never>());
    const child = spawn(program, ['rpc', ...(db ? ['--db', db] : [])]);
    this.#child = child;
    let said = '';
    child.stderr.on('data', (chunk) => (said = `${said}${chunk}`.slice(-300)));
    // A write fails only once the program has ended, which `close` reports.
    child.stdin.on('error', () => {});
    child.on('close', (code, signal) =>
      this.#fail(new Error(oneLine(`imsg ended (${signal ?? code}). ${said}`, 400))),
    );
    child.on('error', (error) => {
      const fix = `There is no program "${program}". On a Mac, run: brew install steipete/tap/imsg`;
      this.#fail(new Error(codeOf(error) === 'ENOENT' ? fix : messageOf(error)));
    });
    // Not `readline`, which also ends a line at U+2028, and a message may hold that.
    let unread = '';
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      const lines = (unread + chunk).split('\n');
      unread = lines.pop()!;
      for (const line of lines) this.#read(line);
    });
    this.ended.catch((error: unknown) => {
      this.#failure = error;
      for (const { reject } of this.#calls.values()) reject(error);
    });
  }

  /** Starts the program for one job. */
  static async run<Result>(settings: Settings, job: (imsg: Imsg) => Promise<Result>): Promise<Result> {
    const imsg = new Imsg(settings);
    try {
      return await job(imsg);
    } finally {
      imsg.#child.kill('SIGKILL');
    }
  }

  async call<Result>(method: string, params: object, deadlineMs = 30_000): Promise<Result> {
    if (this.#failure) throw this.#failure;
    const id = ++this.#lastId;
    const answer = Promise.withResolvers<unknown>();
    this.#calls.set(id, answer);
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
    try {
      return (await within(deadlineMs, () => answer.promise, `imsg did not answer ${method}.`)) as Result;
    } finally {
      this.#calls.delete(id);
    }
  }

  /** The chat that was last written in. Asking for it shows that Messages can be read. */
  async latestChat(): Promise<number | undefined> {
    return (await this.call<{ chats: { id: number }[] }>('chats.list', { limit: 1 })).chats[0]?.id;
  }

  async history(params: object): Promise<Message[]> {
    return (await this.call<{ messages: Message[] }>('messages.history', params)).messages;
  }

  #read(line: string): void {
    try {
      const { id, result, error, method, params }: Frame = JSON.parse(line);
      if (method === 'message') this.onMessage?.(params!.message!);
      else if (method === 'error') this.#fail(new Error(`imsg: ${oneLine(params!.error!.message, 300)}`));
      else if (error) this.#calls.get(id!)?.reject(new RpcError(error));
      else this.#calls.get(id!)?.resolve(result);
    } catch {
      this.#fail(new Error('imsg wrote something that is not JSON-RPC. Update it with: brew upgrade imsg'));
    }
  }
}
