import { setImmediate as nextTick } from 'node:timers/promises';
import type { Activity, Context } from '@claw/core';
import { isInputRefused } from '@claw/core/lib';
import { attachmentLines, RequestChannel, textWithAttachments } from '@claw/core/lib/requests';
import { ApiError, invalidRequest, noAnswerError } from './errors.ts';
import type manifest from './manifest.ts';
import { type ChatRequest, readRequest } from './request.ts';
import { type TurnAnswer, streamResponse, wholeResponse } from './response.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const connect = (): Promise<void> => ctx.use('chat').connect('api');
  const channel = new RequestChannel((piece) => {
    const text = `This came after its API request had ended:\n\n${textWithAttachments(piece)}`;
    ctx.use('outbox').notifyOwner(piece.id, text);
  });

  async function answer(
    request: ChatRequest,
    hungUp: AbortSignal,
    onProgress: (text: string) => void,
  ): Promise<TurnAnswer> {
    const files: string[] = [];
    const signal = AbortSignal.any([hungUp, ctx.signal]);
    await connect();
    const { status, reply, usage } = await channel
      .exchange(request.message, {
        signal,
        onActivity(activity) {
          const text = describeProgress(activity);
          if (text) onProgress(text);
        },
        onPiece(piece) {
          files.push(...attachmentLines(piece));
          if (piece.text) onProgress(`${piece.text}\n\n`);
        },
      })
      .catch((error: unknown) => {
        if (signal.aborted) throw gatewayStoppingError(request);
        throw isInputRefused(error) ? invalidRequest(error.message) : error;
      });
    if (status !== 'answered') throw noAnswerError(`turn_${status}`, reply!);
    return { content: [reply, ...files].join('\n\n'), usage };
  }

  ctx.add('routes', 'POST /v1/chat/completions', async (raw) => {
    try {
      const request = await readRequest(raw, host);
      const respond = request.stream ? streamResponse : wholeResponse;
      return await respond(request, (onProgress) => answer(request, raw.signal, onProgress));
    } catch (error) {
      if (error instanceof ApiError) return error.response();
      throw error;
    }
  });

  ctx.add('routes', 'GET /v1/models', () => {
    const data = host.agents().map((id) => ({ id, object: 'model', created: 0, owned_by: 'claw' }));
    return Response.json({ object: 'list', data });
  });

  ctx.add('channels', 'api', channel);
  // Replies that an earlier gateway left must not wait for the next request.
  ctx.add('daemons', 'api', connect);
  // Lets the requests that are still open say why they end, before the listener drops them.
  ctx.defer(() => nextTick());
}

function describeProgress(activity: Activity): string | undefined {
  if (activity.type === 'text') return activity.delta;
  if (activity.type === 'discard') return '\n\n';
  return activity.type === 'tool' && activity.state === 'running' ? `${activity.line}\n\n` : undefined;
}

function gatewayStoppingError({ repeatable }: ChatRequest): ApiError {
  const said = 'The gateway is stopping. Your message is kept, and its turn goes on at the next start.';
  return repeatable ? new ApiError(503, 'gateway_stopping', said) : noAnswerError('gateway_stopping', said);
}
