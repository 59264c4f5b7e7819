import type { IncomingMessage, RequestListener } from 'node:http';
import { json } from 'node:stream/consumers';
import type { AssistantMessage } from '@claw/core';
import { isModelError } from '@claw/core/lib';
import { repair } from '@claw/core/lib/engine';
import { askGuards } from './guards.ts';
import { answerToPi, fromPi } from './messages.ts';
import type { Briefing, ToolIntent, BridgePiece, BridgeRequest } from './protocol.ts';
import type { TurnScope } from './scope.ts';
import type { PiSession } from './session.ts';

/** @limit A request from pi to the model. */
const MAX_BODY_BYTES = 64 * 1024 * 1024;

/**
 * Lends pi the agent's model for one turn, with claw's retries, fallbacks, caps and masking, and with no key.
 * It also shows pi's calls to the guards.
 */
export class Bridge {
  /** Why the last call failed. pi is not told, since the cause can name the owner's servers. */
  failure?: unknown;
  readonly #scope: TurnScope;
  readonly #session: PiSession;
  readonly #briefing: Briefing;

  constructor(scope: TurnScope, session: PiSession, briefing: Briefing) {
    this.#scope = scope;
    this.#session = session;
    this.#briefing = briefing;
  }

  readonly serve: RequestListener = (request, response) => {
    if (request.method === 'GET') return void response.end(JSON.stringify(this.#briefing));
    if (request.method === 'PUT') {
      return void bodyOf<ToolIntent>(request)
        .then(async (intent) => response.end(JSON.stringify(await askGuards(this.#scope, intent))))
        .catch(() => response.destroy());
    }

    const gone = new AbortController();
    response.on('close', () => gone.abort(new Error('pi has gone.')));
    // Encoded, because a line reader also breaks at U+2028.
    const send = (piece: BridgePiece): void =>
      void response.write(`${encodeURIComponent(JSON.stringify(piece))}\n`);
    this.failure = undefined;
    void this.#complete(request, gone.signal, (delta) => send({ delta }))
      .then(answerToPi, (error: unknown) => {
        this.failure = error;
        // pi compacts on the first of these, and does not retry the second.
        const overflow = isModelError(error) && error.kind === 'overflow';
        const errorMessage = overflow ? 'context_length_exceeded' : 'The model gave no answer.';
        return { stopReason: 'error' as const, errorMessage };
      })
      .then((ending) => {
        send({ ending });
        response.end();
      });
  };

  async #complete(
    request: IncomingMessage,
    gone: AbortSignal,
    onText: (delta: string) => void,
  ): Promise<AssistantMessage> {
    const { ctx, turn, signal } = this.#scope;
    const { chain, thinking } = ctx.use('modelChoices').of(turn.conversation);
    if (chain.length === 0) throw new Error('No model is set up yet. Run `claw onboard` to add one.');

    const { system, tools, messages } = await bodyOf<BridgeRequest>(request);
    const redact = (text: string): string => ctx.use('host').redact(text);
    const reader = { redact, saveImage: this.#session.saveImage };
    return ctx.use('models').complete(
      chain,
      {
        system: redact(system),
        messages: repair(messages.flatMap((message) => fromPi(message, reader) ?? [])),
        tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
        signal: AbortSignal.any([signal, gone]),
        turn,
        cacheKey: turn.conversation.id,
        thinking,
        onText,
      },
      { onDiscard: () => turn.show({ type: 'discard' }) },
    );
  }
}

async function bodyOf<Body>(request: IncomingMessage): Promise<Body> {
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES))
    throw new Error("pi's session is over the limit of 64 MiB. /new starts a fresh one.");
  return (await json(request)) as Body;
}
