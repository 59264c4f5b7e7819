import type { Announcement } from './channel.ts';
import type { Input, Receipt, TaskInput, Turn, TurnInfo } from './inbox.ts';
import type { Address, Delivery } from './outbox.ts';

/** A program whose last line of output is a JSON object with a `status`. */
export interface Script {
  /** The program and its arguments. Nothing is expanded but a leading `~/`. */
  argv: string[];
  /** What alerts call it. The default is its command line. */
  name?: string;
  /** The default is the workspace. */
  cwd?: string;
  /** The default is 120. */
  timeoutSeconds?: number;
  /** What it reads on its standard input. */
  stdin?: string;
  /** Set over the variables that every script gets. It is no place for a secret. */
  env?: Record<string, string>;
  /** The owner set it up, so it runs outside the sandbox, unless it names something that an agent can write. */
  owners?: boolean;
  /** The names of the secrets in its environment. It gets them only outside the sandbox. */
  secrets?: string[];
}

/** A time-out, a crash and unreadable output are all an `error`. */
export interface ScriptResult {
  status: 'ok' | 'degraded' | 'error';
  /** What to tell a person, unless the status is `ok`. */
  alert: string;
  /** The object that it printed, if it printed one. */
  output?: Record<string, unknown>;
  /** It did not exit with 0 and a status, as the contract asks even of a script that fails. */
  breach?: boolean;
}

/**
 * Each kind is a task runner.
 * - `reminder` sends the text, with no model call.
 * - `isolated` is an agent turn in a fresh context, and `main` is one in the conversation itself.
 * - `script` sends the script's alert, and `watch` gives it to an isolated turn along with the text.
 */
export type ErrandKind = 'reminder' | 'isolated' | 'main' | 'script' | 'watch';

export interface Errand extends Pick<Input, 'text' | 'limits' | 'untrusted' | 'background' | 'purpose'> {
  /** Such as `job/3fa9`. Errands with one name run one at a time, in a conversation of that name. */
  name: string;
  kind: ErrandKind;
  /** The conversation that it is done for. */
  conversation: string;
  /** Without it, what the errand has to say is only kept in its receipt. */
  to?: Address;
  /** The default is `automatic`. */
  origin?: Exclude<Input['origin'], 'owner'>;
  script?: Script;
  /** An `isolated` turn is shown the end of the conversation, at a cost that does not grow with it. */
  tail?: boolean;
  /** Its own steps leave no history. */
  scratch?: boolean;
}

/** Work that nobody is waiting for. What it sends joins the history of the chat that gets it. */
export interface Errands {
  /** The input that runs an errand, now or from a job. Throws if it can never run. */
  input(errand: Errand): Omit<TaskInput, 'id'>;
  /**
   * The owner's DM on `channel`. By default their first DM with this agent, or else with any, or else
   * wherever they can be reached when there is something to send.
   */
  ownerAddress(agent: string, channel?: string): Address;
  /** The same, but it gives the default where `ownerAddress` would throw because they have no DM on `channel`. */
  preferredAddress(agent: string, channel?: string): Address;
  /** Where a later message for the speaker of this turn should go. It outlasts a terminal or a request. */
  lastingAddress(turn: Turn): Address;
  announce(announcement: Announcement): void;
  /** Resolves when the input has ended, or with an unfinished receipt when claw stops first. */
  ended(id: string): Promise<Receipt>;
  /**
   * Gives these turns' messages a short time to arrive, and returns how they stand. With no gateway, it
   * connects the channels that can send without receiving.
   */
  deliver(...turns: string[]): Promise<Delivery[]>;

  /** Runs a script under the turn's rights. It rejects only when the turn is stopped. */
  runScript(turn: TurnInfo, script: Script): Promise<ScriptResult>;
  /** The folders that an agent, a guest or a skill can write. */
  writable(): string[];
  /**
   * The folder that an agent can write and that this script names, if there is one. To judge many scripts at once,
   * give `writable()` as `among`.
   */
  exposure(script: Script, among?: string[]): string | undefined;
}
