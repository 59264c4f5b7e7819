// OpenAI's Responses API, as `startOpenAI` serves it: what it refuses, and how it words an answer.
import { randomUUID } from 'node:crypto';
import {
  type Answer,
  argumentsOf,
  type Failure,
  firstRefusal,
  halves,
  hasLoneSurrogate,
  seal,
} from './model-server.ts';
import { effortRefusal, imageRefusal, NAME, type Rules } from './openai-rules.ts';

type Part = { type: string; text?: string; image_url?: string };

interface Item {
  type?: string;
  id?: string;
  role?: string;
  content?: string | Part[];
  output?: string | Part[];
  call_id?: string;
  name?: string;
  arguments?: string;
  summary?: object[];
  encrypted_content?: string;
}

export interface ResponsesRequest {
  model: string;
  instructions?: string;
  input: Item[];
  tools?: { name?: string; strict?: boolean; parameters?: Record<string, unknown> }[];
  store?: boolean;
  include?: string[];
  reasoning?: { effort?: string };
}

type Rule = (request: ResponsesRequest, rules: Rules) => string | Failure | false | undefined;

const PARAMETERS =
  'model instructions input tools store stream include reasoning max_output_tokens prompt_cache_key'.split(
    ' ',
  );
const FIELDS: Record<string, string[]> = {
  message: ['id', 'role', 'content', 'status', 'phase'],
  reasoning: ['id', 'summary', 'content', 'encrypted_content'],
  function_call: ['id', 'call_id', 'name', 'arguments', 'status'],
  function_call_output: ['call_id', 'output'],
};
/** The id of an item that a thought led to ends in that thought's. */
const LINK = /_after_(rs_\w+)$/;

export function responsesRefusal(request: ResponsesRequest, rules: Rules): Failure | undefined {
  return firstRefusal([shape, tools, items, pairing, thoughts, images, reasoning, overflow], request, rules);
}

const shape: Rule = (request) => {
  const unknown = Object.keys(request).find((key) => !PARAMETERS.includes(key));
  if (unknown) return `Unknown parameter: '${unknown}'.`;
  if (!request.model || !request.input?.length) return "Missing required parameter: 'model' or 'input'.";
  return hasLoneSurrogate(request) && 'The request body is not valid JSON: no low surrogate in string';
};

const tools: Rule = ({ tools = [] }) => {
  for (const { name, strict, parameters } of tools) {
    if (!NAME.test(name ?? '')) return "Invalid 'tools[0].name': string does not match pattern.";
    if (parameters?.type !== 'object' || (strict && parameters.additionalProperties !== false))
      return `Invalid schema for function '${name}'.`;
  }
  return undefined;
};

const items: Rule = ({ input }) => {
  for (const [index, { type = 'message', ...item }] of input.entries()) {
    const unknown = Object.keys(item).find((key) => !FIELDS[type]?.includes(key));
    if (unknown) return `Unknown parameter: 'input[${index}].${unknown}'.`;
    const prefix = { message: 'msg', reasoning: 'rs', function_call: 'fc' }[type];
    if (item.id && !item.id.startsWith(`${prefix}_`))
      return `Invalid 'input[${index}].id': Expected an ID that begins with '${prefix}'.`;
    const taken = item.role === 'assistant' ? /^(output_text|refusal)$/ : /^input_/;
    const part = type !== 'reasoning' && partsOf(item).find((each) => !taken.test(each.type));
    if (part) return `Invalid value: '${part.type}'.`;
    if (type === 'reasoning' && !item.summary)
      return `Missing required parameter: 'input[${index}].summary'.`;
    if (type === 'function_call' && !NAME.test(item.name ?? ''))
      return `Invalid 'input[${index}].name': string does not match pattern.`;
    if ((item.call_id?.length ?? 0) > 64) return `Invalid 'input[${index}].call_id': string too long.`;
  }
  return undefined;
};

const pairing: Rule = ({ input }) => {
  const [seen, open] = [new Set(), new Set<string | undefined>()];
  for (const { type, call_id } of input) {
    if (type === 'function_call_output' && !open.delete(call_id))
      return `No tool call found for function call output with call_id ${call_id}.`;
    if (type !== 'function_call') continue;
    if (seen.has(call_id)) return `Duplicate call_id ${call_id}.`;
    for (const set of [seen, open]) set.add(call_id);
  }
  return open.size > 0 && `No tool output found for function call ${[...open][0]}.`;
};

const thoughts: Rule = ({ input, model, store = true }, { account }) => {
  for (const [index, { type, id, encrypted_content }] of input.entries()) {
    const link = LINK.exec(id ?? '')?.[1];
    if (link && !input.some((item) => item.id === link))
      return `Item '${id}' of type '${type}' was provided without its required 'reasoning' item: '${link}'.`;
    if (type !== 'reasoning') continue;
    if (!encrypted_content && !store)
      return {
        status: 404,
        error: `Item with id '${id}' not found. Items are not persisted when \`store\` is set to false.`,
      };
    if (encrypted_content !== seal(account, model, id)) {
      const message = `The encrypted content for item ${id} could not be verified.`;
      return { status: 400, error: { message, code: 'invalid_encrypted_content' } };
    }
    if (!input[index + 1]?.id?.endsWith(id!))
      return `Item '${id}' of type 'reasoning' was provided without its required following item.`;
  }
  return undefined;
};

const images: Rule = ({ input }, rules) =>
  input
    .flatMap(partsOf)
    .map(({ image_url }) => image_url !== undefined && imageRefusal(image_url, rules))
    .find(Boolean);

const reasoning: Rule = (request, rules) =>
  effortRefusal(request.reasoning?.effort, 'reasoning.effort', rules) ??
  (rules.efforts?.length === 0 && !!request.include && 'Encrypted content is not supported with this model.');

const overflow: Rule = (request, { window = Infinity }) => {
  const error = {
    message: 'Your input exceeds the context window of this model.',
    code: 'context_length_exceeded',
  };
  return tokensOf(request) > window && { status: 400, error };
};

export function responseEvents(answer: Answer, request: ResponsesRequest, { account }: Rules): object[] {
  const thought = answer.reasoning === undefined ? undefined : newId('rs');
  const idFor = (prefix: string) => newId(prefix) + (thought ? `_after_${thought}` : '');
  const events: object[] = [];
  const output: object[] = [];
  function emit(item: Item, begun: object, type: string, whole: string) {
    const at = { output_index: output.push(item) - 1 };
    events.push(
      { type: 'response.output_item.added', ...at, item: { ...item, ...begun } },
      ...halves(whole).map((delta) => ({ type: `response.${type}.delta`, ...at, item_id: item.id, delta })),
      { type: 'response.output_item.done', ...at, item },
    );
  }

  if (thought) {
    const sealed = request.include?.includes('reasoning.encrypted_content')
      ? seal(account, request.model, thought)
      : undefined;
    const item = { type: 'reasoning', id: thought, summary: [], encrypted_content: sealed };
    emit(item, { encrypted_content: sealed?.slice(0, 8) }, 'reasoning_summary_text', '');
  }
  if (answer.text) {
    const phase = answer.calls ? 'commentary' : 'final_answer';
    const item = { type: 'message', id: idFor('msg'), role: 'assistant', status: 'completed', phase };
    emit(
      { ...item, content: [{ type: 'output_text', text: answer.text }] },
      { content: [] },
      'output_text',
      answer.text,
    );
  }
  for (const [name, args] of answer.calls ?? []) {
    const item = {
      type: 'function_call',
      id: idFor('fc'),
      call_id: newId('call'),
      name,
      arguments: argumentsOf(args),
    };
    emit(item, { arguments: '' }, 'function_call_arguments', item.arguments);
  }

  const reason = answer.finish === 'length' ? 'max_output_tokens' : answer.finish;
  const status = reason ? 'incomplete' : 'completed';
  const usage = {
    input_tokens: tokensOf(request),
    input_tokens_details: { cached_tokens: 0 },
    output_tokens: Math.ceil(JSON.stringify(answer).length / 4),
  };
  const response = { id: newId('resp'), object: 'response', model: request.model };
  return [
    { type: 'response.created', response: { ...response, status: 'in_progress', output: [] } },
    ...events,
    {
      type: `response.${status}`,
      response: { ...response, status, incomplete_details: reason && { reason }, output, usage },
    },
  ];
}

function tokensOf(request: ResponsesRequest): number {
  return Math.ceil(
    JSON.stringify(request, (key, value) => (key === 'image_url' ? undefined : value)).length / 4,
  );
}

function partsOf({ content, output = content }: Item): Part[] {
  return Array.isArray(output) ? output : [];
}

function newId(prefix: string): string {
  return `${prefix}_${randomUUID().slice(-12)}`;
}
