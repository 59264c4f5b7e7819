import { spawn } from 'node:child_process';
import { codeOf, messageOf, oneLine, unlessAborted, within } from '@claw/core/lib';
import { JSONRPCClient, JSONRPCErrorException, type JSONRPCResponse } from 'json-rpc-2.0';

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

/** What imsg sends unasked during a watch. */
interface Notification {
  method?: 'message' | 'error';
  params: { message: Message; error: { message: string } };
}

/** An error that imsg answered with. */
export class RpcError extends Error {
  readonly code: number;

  constructor({ code, message, data }: JSONRPCErrorException) {
    const said = String(data ?? message);
    const fix = 'imsg cannot read Messages. Give Full Disk Access to the program that starts claw.';
    super(said.includes('Full Disk Access') ? fix : `imsg: ${oneLine(said, 300)}`);
    this.code = code;
  }
}

/** One run of `imsg rpc`, which speaks JSON-RPC with one object on each line. */
export class Imsg {
  onMessage?: (message: Message) => void;
  readonly #child;
  readonly #client: JSONRPCClient;
  readonly #end = new AbortController();
  /** Aborted, with the reason, when the program or its watch has ended. */
  readonly ended: AbortSignal = this.#end.signal;

  constructor({ program, db }: Settings) {
    const child = spawn(program, ['rpc', ...(db ? ['--db', db] : [])]);
    this.#child = child;
    this.#client = new JSONRPCClient((request) => void child.stdin.write(`${JSON.stringify(request)}\n`));
    let said = '';
    child.stderr.on('data', (chunk) => (said = `${said}${chunk}`.slice(-300)));
    // A write fails only once the program has ended, which `close` reports.
    child.stdin.on('error', () => {});
    child.on('close', (code, signal) =>
      this.#end.abort(new Error(oneLine(`imsg ended (${signal ?? code}). ${said}`, 400))),
    );
    child.on('error', (error) => {
      const fix = `There is no program "${program}". On a Mac, run: brew install steipete/tap/imsg`;
      this.#end.abort(new Error(codeOf(error) === 'ENOENT' ? fix : messageOf(error)));
    });
    // Not `readline`, which also ends a line at U+2028, and a message may hold that.
    let unread = '';
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      const lines = (unread + chunk).split('\n');
      unread = lines.pop()!;
      for (const line of lines) this.#read(line);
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
    const answer = (): Promise<Result> =>
      unlessAborted(this.ended, Promise.resolve(this.#client.request(method, params)));
    try {
      return await within(deadlineMs, answer, `imsg did not answer ${method}.`);
    } catch (error) {
      throw error instanceof JSONRPCErrorException ? new RpcError(error) : error;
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
      const frame: Notification & JSONRPCResponse = JSON.parse(line);
      const { method, params } = frame;
      if (method === 'message') this.onMessage?.(params.message);
      else if (method === 'error') this.#end.abort(new Error(`imsg: ${oneLine(params.error.message, 300)}`));
      else this.#client.receive(frame);
    } catch {
      this.#end.abort(
        new Error('imsg wrote something that is not JSON-RPC. Update it with: brew upgrade imsg'),
      );
    }
  }
}
