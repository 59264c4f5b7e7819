// The model's list of tools never changes, since that would empty the provider's cache. It calls every other tool
// through `tools`. The history holds each call as one of the tool itself, so nothing else knows the difference.
import type { Message, ToolCall, ToolSpec } from '@claw/core';
import { escapeNoteTags } from '@claw/core/lib';
import { knownName, parseArguments } from './arguments.ts';

export const GENERAL_TOOL = 'tools';

/** The call as one of the tool that it means. `names` are the tools that exist. */
export function toDirectCall(call: ToolCall, names: string[]): ToolCall {
  // Some servers leave a template's namespace or channel marker on the name.
  const resolve = (given: string): string =>
    knownName(given, names) ??
    knownName(given.replaceAll(/^(functions|tools|default_api)[.:]|<\|.*$/g, ''), names) ??
    given;
  const name = resolve(call.name);
  const args = name === GENERAL_TOOL ? parseArguments(call.arguments) : undefined;
  if (!args || args instanceof Error || typeof args.name !== 'string' || args.name === '')
    return { ...call, name };

  const { name: inner, arguments: nested, ...beside } = args;
  // A name alone may be meant as a look-up, which does no harm if it was not.
  if (nested === undefined && Object.keys(beside).every((key) => key === 'query'))
    return { ...call, name, arguments: JSON.stringify({ query: inner }) };
  const given = nested ?? beside;
  return {
    ...call,
    name: resolve(inner as string),
    arguments: typeof given === 'string' ? given : JSON.stringify(given),
  };
}

/** The messages as the model is shown them, given the tools in its list. */
export function withIndirectCalls(messages: Message[], listed: ToolSpec[]): Message[] {
  const names = new Set(listed.map(({ name }) => name));
  if (!names.has(GENERAL_TOOL)) return messages;
  const toIndirect = (call: ToolCall): ToolCall => {
    if (names.has(call.name)) return call;
    const args = parseArguments(call.arguments);
    const inner = { name: call.name, arguments: args instanceof Error ? call.arguments : args };
    return { ...call, name: GENERAL_TOOL, arguments: JSON.stringify(inner) };
  };
  return messages.map((message) =>
    message.role === 'assistant' ? { ...message, calls: message.calls.map(toIndirect) } : message,
  );
}

export function describeTool({ name, description, parameters }: ToolSpec): string {
  return escapeNoteTags(`## ${name}\n${description}\n${JSON.stringify(parameters)}`);
}

export function describeTools(specs: ToolSpec[]): string {
  return ['Call these through `tools`, with `name` and `arguments`.', ...specs.map(describeTool)].join('\n');
}
