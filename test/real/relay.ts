import { listen } from '../fakes/listen.ts';

/** Changes a chat request on its way to the server. */
export type Steering = (request: { tools?: { function: { name: string } }[] }) => object;

export interface Relay {
  url: string;
  /** Each chat request as claw sent it, with the server's status. */
  chats: { body: { messages: { role: string; content: unknown }[]; stream?: boolean }; status: number }[];
  /** Each is used for one chat request, in order. */
  steering: Steering[];
}

/** "~", with which the template begins a call, and "<|im_end|>", in the model's vocabulary. */
const CALL_MARK_TOKEN = 110;
const END_TOKEN = 2;
/** A tiny model seldom stops by itself, and once it has seen a call it begins others that it cannot finish. */
const SHORT_AND_STEADY = { max_tokens: 12, temperature: 0, logit_bias: { [CALL_MARK_TOKEN]: -100 } };

/** Passes everything on to a real server until the test ends, and its answers back untouched. */
export async function startRelay(origin: string): Promise<Relay> {
  const relay: Relay = { url: '', chats: [], steering: [] };
  const { url } = await listen(async (request) => {
    const path = request.url.slice(url.length);
    const text = request.method === 'POST' ? await request.text() : undefined;
    const chat = path.endsWith('/chat/completions') ? JSON.parse(text!) : undefined;
    const reply = await fetch(origin + path, {
      method: request.method,
      headers: {
        'content-type': 'application/json',
        authorization: request.headers.get('authorization') ?? '',
      },
      body: chat ? JSON.stringify({ ...chat, ...SHORT_AND_STEADY, ...relay.steering.shift()?.(chat) }) : text,
      signal: request.signal,
    });
    if (chat) relay.chats.push({ body: chat, status: reply.status });
    return new Response(reply.body, {
      status: reply.status,
      headers: { 'content-type': reply.headers.get('content-type') ?? '' },
    });
  });
  return Object.assign(relay, { url });
}

/** For llama.cpp, which makes a grammar of the tools when a call is required. */
export function byToolChoice(name: string, args: object): Steering {
  const tool = { type: 'function', function: { name, description: '', parameters: schemaOfOnly(args) } };
  // The grammar allows text before a call and more calls after it. The biases leave just the one call.
  return () => ({
    tools: [tool],
    tool_choice: 'required',
    logit_bias: { [CALL_MARK_TOKEN]: 50, [END_TOKEN]: 100 },
    max_tokens: 100,
  });
}

/** For Ollama, which ignores `tool_choice`, but finds a call in any text of the template's form. */
export function byResponseFormat(name: string, args: object): Steering {
  const json_schema = { name: 'call', schema: schemaOfOnly({ name, arguments: args }) };
  return () => ({ response_format: { type: 'json_schema', json_schema }, max_tokens: 100 });
}

function schemaOfOnly(value: object): object {
  const properties = Object.fromEntries(Object.entries(value).map(([key, only]) => [key, { enum: [only] }]));
  return { type: 'object', properties, required: Object.keys(value), additionalProperties: false };
}
