// What Anthropic's Messages API refuses, in its own words where those are known.
import { type Failure, firstRefusal, hasLoneSurrogate, imageTypeOf, seal } from './model-server.ts';

export interface Rules {
  /**
   * - `adaptive`, the default, takes an effort, and binds each thought to all that came before it.
   * - `always` is the same, and cannot be told not to think.
   * - `budget` takes a budget of tokens, and forgets the thoughts of earlier turns.
   */
  thinks?: 'adaptive' | 'always' | 'budget' | 'never';
  /** The context window, at four characters a token. */
  window?: number;
  /** The most that `max_tokens` may be. */
  output?: number;
  vision?: boolean;
}

export interface Block {
  type: string;
  cache_control?: { type: string; ttl?: string };
  text?: string;
  source?: { media_type: string; data: string };
  thinking?: string;
  signature?: string;
  data?: string;
  id?: string;
  name?: string;
  input?: object;
  tool_use_id?: string;
  content?: Block[];
  is_error?: boolean;
}

export interface MessagesRequest {
  model: string;
  max_tokens: number;
  system?: Block[];
  messages: { role: string; content: Block[] }[];
  tools?: { name: string; input_schema: Record<string, unknown> }[];
  thinking?: { type: string; budget_tokens?: number };
  output_config?: { effort?: string };
}

type Rule = (request: MessagesRequest, rules: Rules) => string | Failure | false | undefined;

const PARAMETERS = 'model max_tokens system messages tools thinking output_config stream'.split(' ');
const FIELDS: Record<string, string[]> = {
  text: ['text', 'cache_control'],
  image: ['source', 'cache_control'],
  thinking: ['thinking', 'signature'],
  redacted_thinking: ['data'],
  tool_use: ['id', 'name', 'input', 'cache_control'],
  tool_result: ['tool_use_id', 'content', 'is_error', 'cache_control'],
};
const THINKING_TYPES = {
  adaptive: ['adaptive', 'disabled'],
  always: ['adaptive'],
  budget: ['enabled', 'disabled'],
  never: ['disabled'],
};
const NAME = /^[\w-]{1,64}$/;

export function refusalOf(request: MessagesRequest, rules: Rules): Failure | undefined {
  const all = [shape, blocks, tools, pairing, images, thinking, signatures, turnUnderWay, overflow];
  return firstRefusal(all, request, rules);
}

export function isThought({ type }: Block): boolean {
  return type === 'thinking' || type === 'redacted_thinking';
}

/** The index of the message that began the latest turn. */
export function turnStart({ messages }: MessagesRequest): number {
  return messages.findLastIndex(
    ({ role, content }) => role === 'user' && content.every(({ type }) => type !== 'tool_result'),
  );
}

/** A value as the model reads it, so with no cache marks. */
export function unmarked(value: unknown): string {
  return JSON.stringify(value, (key, each) => (key === 'cache_control' ? undefined : each));
}

export function tokensOf(value: unknown): number {
  return Math.ceil(unmarked(value).replaceAll(/"data":"[^"]*"/g, '').length / 4);
}

/** The signature of a thought in the message at `index`. */
export function signatureOf(
  thought: string,
  request: MessagesRequest,
  index: number,
  { thinks }: Rules,
): string {
  const prefix = unmarked([request.system, request.tools, request.messages.slice(0, index)]);
  return seal(request.model, thought, thinks === 'budget' ? '' : prefix);
}

const shape: Rule = (request, { output = 64_000 }) => {
  const { model, max_tokens, messages } = request;
  const unknown = Object.keys(request).find((key) => !PARAMETERS.includes(key));
  if (unknown) return `${unknown}: Extra inputs are not permitted`;
  if (!model || !max_tokens || !messages?.length) return 'model, max_tokens, messages: Field required';
  if (max_tokens > output)
    return `max_tokens: ${max_tokens} > ${output}, which is the maximum allowed number of output tokens for ${model}`;
  if (hasLoneSurrogate(request)) return 'The request body is not valid JSON: no low surrogate in string';
  if (messages.some(({ role }, index) => role !== (index % 2 ? 'assistant' : 'user')))
    return 'messages: roles must alternate between "user" and "assistant"';
  return (
    messages.some(({ content }) => content.length === 0) &&
    'messages: all messages must have non-empty content'
  );
};

const blocks: Rule = (request) => {
  const all = blocksOf(request);
  for (const { type, ...block } of all) {
    const unknown = Object.keys(block).find((key) => !FIELDS[type]?.includes(key));
    if (unknown) return `${type}.${unknown}: Extra inputs are not permitted`;
    if (type === 'text' && !block.text.trim()) return 'text content blocks must contain non-whitespace text';
    if (block.is_error && block.content.some((part: Block) => part.type !== 'text'))
      return 'tool_result: all content must be type `text` if `is_error` is true';
  }
  const marks = all.filter((block) => block.cache_control).length;
  return marks > 4 && `A maximum of 4 blocks with cache_control may be provided. Found ${marks}.`;
};

const tools: Rule = ({ tools = [] }) => {
  for (const { name, input_schema: schema } of tools) {
    if (!NAME.test(name)) return "tools.custom.name: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'";
    if (schema?.type !== 'object') return "tools.custom.input_schema.type: Input should be 'object'";
    if (schema.anyOf ?? schema.oneOf ?? schema.allOf)
      return 'tools.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level';
  }
  return undefined;
};

const pairing: Rule = ({ messages }) => {
  const seen = new Set<string>();
  let open: string[] = [];
  for (const { content } of [...messages, { content: [] }]) {
    const leading = content.slice(0, open.length).map((block) => block.tool_use_id);
    const missing = open.find((id) => !leading.includes(id));
    if (missing)
      return `\`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${missing}.`;
    if (content.slice(open.length).some(({ type }) => type === 'tool_result'))
      return 'unexpected `tool_use_id` found in `tool_result` blocks';
    open = [];
    for (const { id, name, input } of content.filter(({ type }) => type === 'tool_use')) {
      if (!NAME.test(id) || !NAME.test(name))
        return "tool_use: String should match pattern '^[a-zA-Z0-9_-]+$'";
      if (input?.constructor !== Object) return 'tool_use.input: Input should be a valid dictionary';
      if (seen.has(id)) return '`tool_use` ids must be unique';
      seen.add(id);
      open.push(id);
    }
  }
  return undefined;
};

const images: Rule = (request, { vision = true }) => {
  for (const { source } of blocksOf(request).filter(({ type }) => type === 'image')) {
    if (!vision) return `${request.model} does not support image input.`;
    if (source.data.length > 5 * 2 ** 20) return 'image exceeds 5 MB maximum';
    if (source.media_type !== `image/${imageTypeOf(Buffer.from(source.data, 'base64'))}`)
      return `Image does not match the provided media type ${source.media_type}`;
  }
  return undefined;
};

const thinking: Rule = ({ thinking, output_config, max_tokens }, { thinks = 'adaptive' }) => {
  if (thinking && !THINKING_TYPES[thinks].includes(thinking.type))
    return `"thinking.type.${thinking.type}" is not supported for this model.`;
  if (output_config?.effort && !THINKING_TYPES[thinks].includes('adaptive'))
    return 'This model does not support the effort parameter.';
  if (thinking?.type !== 'enabled') return undefined;
  if (!(thinking.budget_tokens! >= 1024))
    return 'thinking.enabled.budget_tokens: Input should be greater than or equal to 1024';
  return (
    thinking.budget_tokens! >= max_tokens && '`max_tokens` must be greater than `thinking.budget_tokens`'
  );
};

const signatures: Rule = (request, rules) => {
  for (const [index, { content }] of request.messages.entries()) {
    for (const block of content.filter(isThought)) {
      if ((block.signature ?? block.data) === signatureOf(block.thinking ?? '', request, index, rules))
        continue;
      return `messages.${index}: Invalid \`${block.data ? 'data' : 'signature'}\` in \`${block.type}\` block`;
    }
  }
  return undefined;
};

const turnUnderWay: Rule = (request, { thinks }) => {
  const opening = request.messages[turnStart(request) + 1]?.content[0];
  if (!opening || thinks !== 'budget' || isThought(opening) === (request.thinking?.type === 'enabled'))
    return undefined;
  return isThought(opening)
    ? 'When thinking is disabled, an `assistant` message in the final position cannot contain `thinking`.'
    : `Expected \`thinking\` or \`redacted_thinking\`, but found \`${opening.type}\`. When \`thinking\` is enabled, a final \`assistant\` message must start with a thinking block.`;
};

const overflow: Rule = (request, { window = 200_000 }) =>
  tokensOf(request) > window && `prompt is too long: ${tokensOf(request)} tokens > ${window} maximum`;

function blocksOf({ system = [], messages }: MessagesRequest): Block[] {
  const top = [...system, ...messages.flatMap(({ content }) => content)];
  return top.flatMap((block) => [block, ...(Array.isArray(block.content) ? block.content : [])]);
}
