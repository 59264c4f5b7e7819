import type { Conditions } from './conditions.ts';
import type { Attachment } from './history.ts';
import type { Turn } from './inbox.ts';
import type { ToolSpec } from './model.ts';
import type { Schema } from './plugin.ts';
import type { Actor } from './policy.ts';

/** A tool's name is at most 64 letters, digits, `_` and `-`. */
export interface ToolDeclaration extends Conditions {
  description: string;
  /** Keep it flat and plain, for small models. Arguments that it does not name are refused. */
  parameters: Schema;
  /**
   * It is in the model's list. Any other tool is only named, and is looked up and called through `tools`.
   * `if-room` leaves it out where the model's window is small.
   */
  core?: boolean | 'if-room';
  /** It changes nothing, so a turn that was cut off in the middle of it may go on. */
  readOnly?: boolean;
  /** The calls beside it must keep their order, so they run one at a time. */
  ordered?: boolean;
  /** Shared conversations get it too. It must keep to `call.rights`. */
  shared?: boolean;
  /**
   * Which subagents may have it. The default is all. `false` is none, and `unless-confined` is all but those of
   * confined skills. `when-named` is as that, and only if it is asked for by name.
   */
  delegable?: false | 'unless-confined' | 'when-named';
  /**
   * Its results hold only claw's words or the owner's, unless one says that it is `untrusted`. A result of any
   * other tool exposes the context.
   */
  trusted?: boolean;
  /** For its live line. The `toolEmoji` setting overrides it. */
  emoji?: string;
}

/**
 * Lists tools that are known only at run time. It is asked before every model call and tool call, so it
 * answers from memory. Their names should share a prefix that ends in `__`, since a list of allowed tools
 * may then name them all as `PREFIX__*`.
 */
export type ToolSource = () => SourcedTool[];

export interface SourcedTool extends Pick<
  ToolDeclaration,
  'description' | 'parameters' | 'readOnly' | 'ordered' | 'emoji'
> {
  name: string;
  /** The prompt names this in place of each of its tools. */
  group: string;
  run: Tool;
}

/** Runs with checked arguments. A thrown error becomes a failed result that the model reads. */
export type Tool<Args = Record<string, unknown>> = (
  args: Args,
  call: Call,
) => string | ToolResult | Promise<string | ToolResult>;

export interface ToolResult {
  text: string;
  images?: Attachment[];
  failed?: boolean;
  /** It holds something that is not the owner's word. Only a `trusted` tool needs to say so. */
  untrusted?: boolean;
  /** It is instructions, such as a skill's, which compaction carries word for word. */
  keep?: boolean;
  /** Tools to describe to the model after the text, as far as the turn may use them and it does not know them yet. */
  offers?: string[];
}

export interface Call extends Actor {
  /** Unique among all calls. */
  id: string;
  tool: string;
  turn: Turn;
  /** Every tool that this turn may use. */
  tools: (ToolSpec & { group?: string })[];
  /** A result with more characters than this is cut, and the whole is saved to a file. */
  outputLimit: number;
  /**
   * Runs `effect` in the transaction that stores this call's result, and never if the call throws or is
   * cut off. It is absent where no history keeps the result.
   */
  onStored?(effect: () => void): void;
}

/** Sees every call before it runs, and denies it by throwing. A guard that cannot be loaded denies too. */
export type Guard = (args: Record<string, unknown>, call: Call) => void | Promise<void>;
