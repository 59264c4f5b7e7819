import type { AssistantMessage, Message, StoredMessage } from '@claw/core';
import { columns, fenced, plural } from '@claw/core/lib';
import { tokensIn, totalTokens, totalUsage } from '@claw/core/lib/conversation';
import type { TurnScope } from './scope.ts';

/** `/usage`, from a context's messages, newest first. */
export function describeUsage(stored: StoredMessage[]): string {
  const answers = stored.filter(({ message }) => message.role === 'assistant');
  if (answers.length === 0) return 'No tokens have been used in this context.';
  const describe = (some: StoredMessage[]): string => {
    const messages = some.flatMap(({ message }) => (message.role === 'assistant' ? message : []));
    const { input, cached, written, output } = totalUsage(messages);
    const writes = written ? `, ${count(written)} written to the cache` : '';
    const hitRate = input > 0 ? Math.floor((100 * cached) / input) : 0;
    return `${count(input)} tokens in (${count(cached)} cached${writes}), ${count(output)} out, ${hitRate}% cache hits. ${describeCost(messages)}`.trim();
  };
  const lastTurn = answers.filter(({ turn }) => turn === answers[0]!.turn);
  return `- Last turn: ${describe(lastTurn)}\n- This context: ${describe(answers)}`;
}

/** A message with neither tokens nor a cost was not a model's call. */
function describeCost(messages: AssistantMessage[]): string {
  const costs = messages.flatMap(({ dollars }) => dollars ?? []);
  const unpriced = messages.filter(
    ({ dollars, usage }) => dollars === null || (usage && dollars === undefined),
  );
  const sum = costs.reduce((all, dollars) => all + dollars, 0);
  const models = [...new Set(unpriced.map(({ model }) => model))].join(', ');
  const parts = [
    ...(costs.length > 0 ? [`$${sum.toFixed(sum < 1 ? 4 : 2)}`] : []),
    ...(unpriced.length > 0
      ? [`${plural(unpriced.length, 'call')} to ${models} with no price at the time`]
      : []),
  ];
  return parts.length > 0 ? `Cost: ${parts.join(', and ')}.` : '';
}

/** `/context`: what the next request is made of. */
export async function describeContext(scope: TurnScope): Promise<string> {
  await scope.loadToolSources();
  const { context, stored } = scope.transcript;
  if (!context) return 'This context is empty. Its prompt is made with your next message.';

  const ofRole = (role: Message['role']): number =>
    totalTokens(stored.flatMap(({ message }) => (message.role === role ? message : [])));
  const parts: [string, number][] = [
    ...Object.entries(context.sections).map(([name, text]): [string, number] => [
      `prompt: ${name}`,
      tokensIn(text),
    ]),
    [
      `schemas of ${context.tools.length} tools`,
      tokensIn(JSON.stringify(scope.toolbox().specs(context.tools))),
    ],
    ['summary of earlier messages', tokensIn(context.summary?.note ?? '')],
    ['your messages', ofRole('user')],
    ['my messages and tool calls', ofRole('assistant')],
    ['tool results', ofRole('tool')],
  ];
  const total = parts.reduce((sum, [, tokens]) => sum + tokens, 0);
  const rows = parts
    .filter(([, tokens]) => tokens > 0)
    .map(([name, tokens]) => [count(tokens).padStart(7), name]);
  return `About ${count(total)} of ${count(scope.model.window)} tokens, by a high estimate:\n${fenced(columns(rows))}`;
}

function count(tokens: number): string {
  return tokens.toLocaleString('en-US');
}
