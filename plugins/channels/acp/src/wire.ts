import { type Readable, Writable } from 'node:stream';
import {
  type AnyMessage,
  type InitializeResponse,
  ndJsonStream,
  RequestError,
  type Stream,
} from '@agentclientprotocol/sdk';
import type { Host } from '@claw/core';
import { messageOf } from '@claw/core/lib';

const INVALID_PARAMS = -32_602;
const INTERNAL_ERROR = -32_603;

export function toMessageStream(input: Readable, output: Writable, maxMessageBytes?: number): Stream {
  const bytes = ReadableStream.from<Uint8Array>(input.iterator({ destroyOnReturn: false }));
  return ndJsonStream(Writable.toWeb(output), bytes, { maxMessageBytes });
}

/** Keeps the input open until its requests are answered, for a peer that only stops writing, as `nc` does. */
export function keepOpenUntilAnswered({ readable, writable }: Stream): Stream {
  const open = new Set<unknown>();
  const writer = writable.getWriter();
  let onAnswered: (() => void) | undefined;
  const noting = new TransformStream<AnyMessage, AnyMessage>({
    transform(message, controller) {
      if ('method' in message && 'id' in message) open.add(message.id);
      controller.enqueue(message);
    },
    flush: () => (open.size > 0 ? new Promise((resolve) => (onAnswered = resolve)) : undefined),
  });
  async function write(message: AnyMessage): Promise<void> {
    await writer.write(message);
    if ('id' in message) open.delete(message.id);
    if (open.size === 0) onAnswered?.();
  }
  return { readable: readable.pipeThrough(noting), writable: new WritableStream({ write }) };
}

/** The answer to `initialize`. Version 1 is the only one that claw speaks. */
export function initializeResponse(
  { version }: Host,
  agentCapabilities: InitializeResponse['agentCapabilities'],
): InitializeResponse {
  return { protocolVersion: 1, agentInfo: { name: 'claw', version }, agentCapabilities, authMethods: [] };
}

export function invalidParams(message: string): RequestError {
  return new RequestError(INVALID_PARAMS, message);
}

/** The SDK would report any other error as "Internal error", which is all that an editor then shows. */
export function toRequestError(error: unknown): RequestError {
  return error instanceof RequestError ? error : new RequestError(INTERNAL_ERROR, messageOf(error));
}
