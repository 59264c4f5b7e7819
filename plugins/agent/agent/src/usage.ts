import type { Message, StoredMessage } from '@claw/core';
import { columns, fenced } from '@claw/core/lib';
import { tokensIn, totalTokens, totalUsage } from '@claw/core/lib/conversation';
import type { TurnScope } from './scope.ts';

/** `/usage`, from a context's messages, newest first. */
export function describeUsage(stored: StoredMessage[]): string {
  const answers = stored.filter(({ message }) => message.role === 'assistant');
  if (answers.length === 0) return 'No tokens have been used in this context.';
  const describe = (some: StoredMessage[]): string => {
    const { input, cached, written, output } = totalUsage(some.map(({ message }) => message));
    const writes = written ? `, ${count(written)} written to the cache` : '';
    return `${count(input)} tokens in (${count(cached)} cached${writes}), ${count(output)} out`;
  };
  const lastTurn = answers.filter(({ turn }) => turn === answers[0]!.turn);
  return `- Last turn: ${describe(lastTurn)}\n- This context: ${describe(answers)}`;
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
