import type { AssistantMessage as Answer } from '@claw/core';
import type { AssistantMessage, Message, Tool } from '@earendil-works/pi-ai';

/** The records of pi's RPC mode that claw acts on. */
export type PiEvent =
  | RpcReply
  | Dialog
  | { type: 'message_update'; assistantMessageEvent: { type: string; delta?: string } }
  | { type: 'message_end'; message: Message }
  | { type: 'tool_execution_start'; toolCallId: string; toolName: string; args?: Record<string, unknown> }
  | { type: 'tool_execution_end'; toolCallId: string; isError: boolean }
  | { type: 'compaction_start' }
  | { type: 'compaction_end'; errorMessage?: string }
  | { type: 'agent_settled' };

export interface RpcReply {
  type: 'response';
  id?: string;
  command: string;
  success: boolean;
  error?: string;
  data?: { messageCount?: number; disposition?: string };
}

export interface Dialog {
  type: 'extension_ui_request';
  id: string;
  method: string;
  title?: string;
  message?: string;
}

// What the extension and claw say to each other at $CLAW_CALLER_URL.

/** The answer to a GET. */
export interface Briefing {
  /** Added to pi's own system prompt. */
  system: string;
  window: number;
}

/** The body of a PUT: a call that pi is about to make. */
export interface ToolIntent {
  tool: string;
  args: Record<string, unknown>;
}

/** The answer to a PUT. */
export interface GuardVerdict {
  block?: boolean;
  reason?: string;
}

/** The body of a POST. */
export interface BridgeRequest {
  system: string;
  tools: Tool[];
  messages: Message[];
}

/** The lines of the answer to a POST: any deltas, then one ending. */
export type BridgePiece = { delta: string } | { ending: Partial<PiAnswer> };

/** `claw` stays in pi's session, so that the provider gets its reasoning and signatures back. */
export interface PiAnswer extends AssistantMessage {
  claw?: Pick<Answer, 'model' | 'opaque'>;
}
