// The model calls of a script or a sandboxed command: `claw infer`, and Chat Completions at `$CLAW_MODEL_URL`.
import type { CallbackRequest } from '@claw/sandbox';
import { formatCompletion, parseChatRequest } from './completions.ts';
import type { InferenceParams, Inferred } from './contract.ts';
import { type Ctx, infer } from './infer.ts';

const REHEARSAL_MODEL = 'rehearsal';
const REHEARSAL_TEXT = 'A made-up answer, since a check calls no model.';

const INFER_REQUEST = {
  type: 'object',
  required: ['prompt'],
  additionalProperties: false,
  properties: {
    prompt: { type: 'string' },
    instructions: { type: 'string' },
    paths: { type: 'array', items: { type: 'string' } },
    schema: { type: 'object' },
    timeoutSeconds: { type: 'number', exclusiveMinimum: 0, maximum: 3600 },
    agent: { type: 'string' },
    model: { type: 'string' },
  },
};

export async function answerCallback(ctx: Ctx, request: CallbackRequest): Promise<string> {
  return request.path === '/v1/infer'
    ? JSON.stringify(await answerInfer(ctx, request))
    : answerChat(ctx, request);
}

async function answerInfer(ctx: Ctx, { body, turn, sandboxed, script }: CallbackRequest): Promise<Inferred> {
  const params: InferenceParams = JSON.parse(body);
  const problems = ctx.use('host').validate(INFER_REQUEST, params);
  if (problems.length > 0) throw new Error(`claw does not take this request: ${problems.join('; ')}`);

  const { conversation, signal } = turn;
  const { agent = conversation.agent, model = conversation.profile?.model } = params;
  if (sandboxed && (params.model || agent !== conversation.agent))
    throw new Error("In the sandbox the agent and its model are the turn's. Leave out --agent and --model.");
  if (script === 'rehearsal') return makeUpAnswer(params);
  return infer(ctx, { ...params, agent, model, turn, signal });
}

async function makeUpAnswer({ schema }: InferenceParams): Promise<Inferred> {
  const data = schema && (await import('./schema.ts')).makeExample(schema);
  const text = schema ? JSON.stringify(data) : REHEARSAL_TEXT;
  return { text, data, model: REHEARSAL_MODEL, usage: { input: 0, cached: 0, output: 0 } };
}

async function answerChat(ctx: Ctx, { body, turn, script }: CallbackRequest): Promise<string> {
  const { stream, ...prompt } = parseChatRequest(body, ctx.use('host'));
  if (script === 'rehearsal') return formatCompletion(REHEARSAL_MODEL, REHEARSAL_TEXT, stream);

  const models = ctx.use('models');
  const chain = models.chain(turn.conversation.agent, turn.conversation.profile?.model);
  const answer = await models.complete(chain, { ...prompt, tools: [], signal: turn.signal, turn });
  return formatCompletion(answer.model, answer.text, stream);
}
