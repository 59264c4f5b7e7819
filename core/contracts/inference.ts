import type { ModelRequest, Usage } from './model.ts';
import type { Schema } from './plugin.ts';

export interface InferenceRequest extends Pick<ModelRequest, 'signal' | 'turn'> {
  /** Whose model answers, and whose usage it counts toward. */
  agent: string;
  prompt: string;
  /** Shown ahead of the prompt. The caller has checked that they may be read. */
  files?: { name: string; text: string }[];
  /** The answer must be JSON that fits it. One that does not gets one chance to be repaired. */
  schema?: Schema;
  /** In place of the agent's, as `provider/id`. */
  model?: string;
}

export interface Inferred {
  text: string;
  /** The parsed answer, when there was a schema. */
  data?: unknown;
  model: string;
  usage: Usage;
}

/** A model call with no history, tools or memory, for code that needs a judgement. */
export interface Inference {
  infer(request: InferenceRequest): Promise<Inferred>;
}
