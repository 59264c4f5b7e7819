import type { AssistantMessage, ModelRequest, Usage } from '@claw/core';
import { brokenOff, type Cut, Draft, type Replay } from '@claw/core/lib/provider';
import { APIError } from 'openai/core/error';
import type {
  Response,
  ResponseOutputItem,
  ResponseOutputMessage,
  ResponseReasoningItem,
  ResponseStreamEvent,
} from 'openai/resources/responses/responses';

export type Thought = ResponseReasoningItem;

/** What goes back with a text or a call. The server finds the item that a thought led to by its `id`. */
export interface Fields {
  id?: string;
  phase?: ResponseOutputMessage['phase'];
}

export async function readAnswer(
  events: AsyncIterable<ResponseStreamEvent>,
  request: ModelRequest,
  replay: Replay,
): Promise<AssistantMessage> {
  const draft = new Draft<Thought, Fields>(request);
  let thought = false;
  let ending: Response | undefined;
  for await (const event of events) {
    request.onAlive?.();
    if (event.type === 'response.output_text.delta' || event.type === 'response.refusal.delta') {
      draft.write(event.delta);
    } else if (event.type === 'response.output_item.added') {
      if (event.item.type === 'reasoning') request.onThinking?.();
    } else if (event.type === 'response.output_item.done') {
      thought = addItem(draft, event.item, thought);
    } else if (event.type === 'response.completed' || event.type === 'response.incomplete') {
      ending = event.response;
    } else if (event.type === 'response.failed') {
      throw failure(event.response.error ?? { message: 'The response failed.' });
    } else if (event.type === 'error') {
      throw failure(event);
    }
  }
  if (!ending) throw brokenOff();
  draft.usage = usageOf(ending);
  return draft.finish(replay, cutOf(ending));
}

/** Returns whether the latest thought was kept. An id without its thought would be refused. */
function addItem(draft: Draft<Thought, Fields>, item: ResponseOutputItem, thought: boolean): boolean {
  if (item.type === 'reasoning') {
    const { id, type, summary, content, encrypted_content } = item;
    // With neither, the server would look for the item in a store that does not have it.
    if (!encrypted_content && !content?.length) return false;
    draft.addThought({ id, type, summary, ...(encrypted_content ? { encrypted_content } : { content }) });
    return true;
  }
  const link = thought ? { id: item.id ?? undefined } : undefined;
  if (item.type === 'function_call') {
    draft.addCall({ id: item.call_id, name: item.name, arguments: item.arguments }, link);
  } else if (item.type === 'message') {
    // Some servers send a message whole, with no deltas.
    const whole = item.content.map((part) => (part.type === 'refusal' ? part.refusal : part.text));
    if (!draft.hasOpenText) draft.write(whole.join(''));
    draft.endText(item.phase ? { ...link, phase: item.phase } : link);
  }
  return thought;
}

/** A failure in the stream has a code and no status. Only the server's own troubles may pass. */
function failure(error: { message: string; code?: string | null }): APIError {
  const status = /^(invalid|.*policy)/.test(error.code ?? '') ? 400 : undefined;
  return new APIError(status, error, undefined, undefined);
}

function cutOf({ status, incomplete_details }: Response): Cut | undefined {
  if (status !== 'incomplete') return undefined;
  return incomplete_details?.reason === 'content_filter' ? 'filter' : 'limit';
}

function usageOf({ usage }: Response): Usage | undefined {
  if (!usage) return undefined;
  const details = usage.input_tokens_details as Partial<typeof usage.input_tokens_details> | undefined;
  const { cached_tokens: cached = 0, cache_write_tokens: written } = details ?? {};
  return { input: usage.input_tokens, cached, written, output: usage.output_tokens };
}
