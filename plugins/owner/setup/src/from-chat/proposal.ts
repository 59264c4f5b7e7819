// The `configure` tool: the agent proposes one of the owner's operations, and only the owner can confirm it.
import type { Call, Contribution, OperationCaller, OperationDeclaration, ToolResult } from '@claw/core';
import { chatUsage, propertiesOf, readChatInput } from '@claw/core/lib/operations';
import type { HomeContext } from '../settings.ts';
import { withRollback } from './rollback.ts';

export async function propose(ctx: HomeContext, command: string, call: Call): Promise<ToolResult> {
  const { conversation, origin, inputs } = call.turn;
  if (conversation.audience !== 'private' || origin !== 'owner' || !inputs.some(({ attended }) => attended))
    throw new Error('claw is set up only while your owner is talking with you in private.');

  const offered = ctx
    .list('operations')
    .filter(({ declaration, problem }) => declaration.proposable && !problem);
  const line = command.trim().replace(/^(claw\s+|\/)/, '');
  const operation = offered.find(({ name }) => new RegExp(`^${name}(\\s|$)`, 'i').test(line));
  if (!operation) return { text: describeOffered(offered), failed: line !== 'help' };

  const { name, declaration } = operation;
  const input = readChatInput(name, declaration, line.slice(name.length));
  if (propertiesOf(declaration.input).agent?.default !== undefined) input.agent ??= conversation.agent;
  const remarks: string[] = [];
  const caller = callerFor(ctx, call, (remark) => void remarks.push(remark));
  const run = async (): Promise<string> => (await ctx.use('operations').call(name, input, caller)).text;
  const text = declaration.repeatable ? await run() : await withRollback(ctx, { name, input, call }, run);
  return { text: [text, ...remarks].join('\n').trim() || 'Done.' };
}

function callerFor(ctx: HomeContext, call: Call, remark: (text: string) => void): OperationCaller {
  const { turn, signal } = call;
  const chat = ctx.use('chat');
  const confirm = (detail: string): Promise<void> =>
    ctx.use('policy').approve(call, { action: "change claw's set-up", detail, lasting: true });
  let pasted = chat.pastedSecret(turn);
  return {
    via: 'chat',
    origin: 'owner',
    agent: turn.conversation.agent,
    cwd: turn.conversation.workspace,
    conversation: turn.conversation,
    turn,
    signal,
    print: remark,
    warn: remark,
    drained: async () => signal.throwIfAborted(),
    confirm,
    async askSecret(request) {
      const value = pasted;
      pasted = undefined;
      if (value === undefined) return chat.askSecret(turn, request);
      await confirm(`Store the key in your message as ${request.name}, in place of any value that it has.`);
      return value;
    },
  };
}

function describeOffered(offered: Contribution<OperationDeclaration>[]): string {
  const lines = offered.map(
    ({ name, declaration }) => `${chatUsage(name, declaration).slice(1)}: ${declaration.description}`,
  );
  return ['The commands are:', ...lines, 'Anything else needs your owner at a terminal.'].join('\n');
}
