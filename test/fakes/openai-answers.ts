// How each kind of server words an answer.
import { randomUUID } from 'node:crypto';
import { type Answer, argumentsOf, halves } from './model-server.ts';
import { type ChatRequest, type Dialect, SIGNATURE, tokensOf } from './openai-rules.ts';

export type { Answer };

/** One event of a stream. */
export function chunk(delta: object, finish: string | null = null) {
  return { object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: finish }] };
}

export function completionOf(answer: Answer, request: ChatRequest) {
  const calls = callsOf(answer);
  const message = { role: 'assistant', content: answer.text ?? null, ...(calls[0] && { tool_calls: calls }) };
  const choices = [{ index: 0, message, finish_reason: finishOf(answer) }];
  return { ...envelope(request), object: 'chat.completion', choices, usage: usageOf(answer, request) };
}

export function chunksOf(answer: Answer, request: ChatRequest, dialect?: Dialect): (object | string)[] {
  const chunks: object[] = [
    chunk({ role: 'assistant', content: '' }),
    ...halves(answer.reasoning).map((piece) => chunk(reasoningDelta(piece, dialect))),
    ...halves(answer.text).map((content) => chunk({ content })),
    ...callDeltas(answer, dialect).map((delta) => chunk({ tool_calls: [delta] })),
    chunk({}, dialect === 'gemini' ? (answer.finish ?? 'stop') : finishOf(answer)),
  ];
  if (request.stream_options?.include_usage) {
    chunks.push({ object: 'chat.completion.chunk', choices: [], usage: usageOf(answer, request) });
  }
  const shared = { ...envelope(request), ...(dialect === 'ollama' && { system_fingerprint: 'fp_ollama' }) };
  const comments = dialect === 'openrouter' ? [': OPENROUTER PROCESSING\n\n'] : [];
  return [...comments, ...chunks.map((each) => ({ ...shared, ...each }))];
}

function reasoningDelta(text: string, dialect?: Dialect) {
  if (dialect === 'deepseek' || dialect === 'llamacpp' || dialect === 'groq')
    return { reasoning_content: text };
  if (dialect !== 'openrouter') return { reasoning: text };
  return { reasoning: text, reasoning_details: [{ type: 'reasoning.text', text, index: 0 }] };
}

function callDeltas(answer: Answer, dialect?: Dialect): object[] {
  const calls = callsOf(answer);
  if (dialect === 'ollama') return calls.map((call) => ({ index: 0, ...call }));
  if (dialect === 'gemini') {
    const signature = { extra_content: { google: { thought_signature: SIGNATURE } } };
    return calls.flatMap((call, index) => (index === 0 ? [call, signature] : [call]));
  }
  return calls.flatMap(({ function: { name, arguments: args }, ...call }, index) => [
    { index, ...call, function: { name, arguments: '' } },
    ...halves(args).map((piece) => ({ index, function: { arguments: piece } })),
  ]);
}

function callsOf({ calls = [] }: Answer) {
  return calls.map(([name, args]) => ({
    id: `call_${randomUUID().slice(-12)}`,
    type: 'function',
    function: { name, arguments: argumentsOf(args) },
  }));
}

function finishOf({ finish, calls }: Answer) {
  return finish ?? (calls?.length ? 'tool_calls' : 'stop');
}

function usageOf(answer: Answer, request: ChatRequest) {
  const [input, output] = [tokensOf(request), Math.ceil(JSON.stringify(answer).length / 4)];
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: 0 },
  };
}

function envelope({ model }: ChatRequest) {
  return { id: `chatcmpl-${randomUUID()}`, created: Math.floor(Date.now() / 1000), model };
}
