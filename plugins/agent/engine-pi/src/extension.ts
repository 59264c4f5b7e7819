// pi loads this file as it is, inside the sandbox, so it imports only types from claw.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import {
  type AssistantMessageEventStream,
  createAssistantMessageEventStream,
  getCurrentSystemPrompt,
  getCurrentTools,
  type Message,
} from '@earendil-works/pi-ai';
import type { ExtensionAPI } from '@earendil-works/pi-coding-agent';
import type { Briefing, ToolIntent, BridgePiece, BridgeRequest, GuardVerdict, PiAnswer } from './protocol.ts';

const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
/** pi gives each command a process group of its own, which would outlive pi outside the sandbox. */
const LIFELINE = '({ while kill -0 $PPID; do sleep 1; done; kill -KILL 0; } </dev/null >/dev/null 2>&1 &); ';

export default async function claw(pi: ExtensionAPI): Promise<void> {
  const { system, window } = (await json(await ask('GET'))) as Briefing;
  pi.registerProvider('claw', {
    api: 'claw',
    baseUrl: process.env.CLAW_CALLER_URL,
    apiKey: '$CLAW_RUN_TOKEN',
    models: [
      {
        id: 'agent',
        name: 'claw',
        reasoning: false,
        input: ['text', 'image'],
        cost: FREE,
        contextWindow: window,
        maxTokens: Math.floor(window / 4),
      },
    ],
    streamSimple(_model, { messages }, options) {
      const stream = createAssistantMessageEventStream();
      void relay(messages, stream, options?.signal);
      return stream;
    },
  });

  pi.on('before_agent_start', ({ systemPrompt }) => ({ systemPrompt: `${systemPrompt}\n\n${system}` }));
  // pi also blocks a call when this throws.
  pi.on('tool_call', async ({ toolName, input }) => {
    const verdict = (await json(await ask('PUT', { tool: toolName, args: { ...input } }))) as GuardVerdict;
    if (toolName === 'bash') Object.assign(input, { command: LIFELINE + String(input.command) });
    return verdict;
  });
  // pi waits here before each further model call, while claw steers it, pauses it or checks the caps.
  pi.on('turn_end', async ({ toolResults }, { ui }) => {
    if (toolResults.length > 0) await ui.confirm('claw:step', '');
  });
}

async function ask(
  method: string,
  body?: BridgeRequest | ToolIntent,
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  const asking = request(process.env.CLAW_CALLER_URL!, {
    method,
    headers: { authorization: `Bearer ${process.env.CLAW_RUN_TOKEN}` },
    agent: false,
    signal,
  });
  const [response] = await once(asking.end(JSON.stringify(body)), 'response');
  return response;
}

async function relay(
  messages: Message[],
  stream: AssistantMessageEventStream,
  signal?: AbortSignal,
): Promise<void> {
  const text = { type: 'text' as const, text: '' };
  const partial: PiAnswer = {
    role: 'assistant',
    content: [text],
    api: 'claw',
    provider: 'claw',
    model: 'agent',
    usage: { ...FREE, totalTokens: 0, cost: { ...FREE, total: 0 } },
    stopReason: 'pending',
    timestamp: Date.now(),
  };
  let ending: Partial<PiAnswer> = { stopReason: 'error', errorMessage: 'claw gave no answer.' };
  try {
    const question = { system: getCurrentSystemPrompt(messages), tools: getCurrentTools(messages), messages };
    const input = await ask('POST', question, signal);
    stream.push({ type: 'start', partial });
    stream.push({ type: 'text_start', contentIndex: 0, partial });
    for await (const line of createInterface({ input })) {
      const piece: BridgePiece = JSON.parse(decodeURIComponent(line));
      if ('ending' in piece) ending = piece.ending;
      else {
        text.text += piece.delta;
        stream.push({ type: 'text_delta', contentIndex: 0, delta: piece.delta, partial });
      }
    }
    stream.push({ type: 'text_end', contentIndex: 0, content: text.text, partial });
  } catch (error) {
    ending = { stopReason: signal?.aborted ? 'aborted' : 'error', errorMessage: String(error) };
  }
  const message = { ...partial, ...ending };
  const reason = message.stopReason;
  if (reason === 'stop' || reason === 'toolUse') stream.push({ type: 'done', reason, message });
  else stream.push({ type: 'error', reason: reason === 'aborted' ? reason : 'error', error: message });
  stream.end();
}
