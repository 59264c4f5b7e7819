import type { ModelRequest, Schema, Usage } from '@claw/core';

declare module '@claw/core' {
  interface Services {
    inference: Inference;
  }
}

/** Without a `turn`, it is the owner's own request. */
export interface InferenceRequest extends Pick<ModelRequest, 'signal' | 'turn'> {
  /** Whose model answers, and whose usage it counts toward. */
  agent: string;
  prompt: string;
  /** In place of the short default system prompt. */
  instructions?: string;
  /** Files to show ahead of the prompt, named from the workspace. They are read under the turn's rights. */
  paths?: string[];
  /** The answer must be JSON that fits it. One that does not gets one chance to be repaired. */
  schema?: Schema;
  /** In place of the agent's, as `provider/id`. */
  model?: string;
  /** For both attempts together. The default is 90. */
  timeoutSeconds?: number;
}

/** What `claw infer` sends. The agent is by default the script's, or `main`. */
export type InferenceParams = Omit<InferenceRequest, 'agent' | 'signal' | 'turn'> & { agent?: string };

export interface Inferred {
  text: string;
  /** The parsed answer, when there was a schema. */
  data?: unknown;
  model: string;
  /** Of both attempts, if there were two. */
  usage: Usage;
}

/** A model call with no history, tools or memory, for code that needs a judgement. */
export interface Inference {
  /** Throws, in words for a person, unless there is an answer that fits. */
  infer(request: InferenceRequest): Promise<Inferred>;
  /** Throws what `infer` would for this model or schema, and makes no call. */
  check(request: Pick<InferenceRequest, 'model' | 'schema'>): Promise<void>;
}
