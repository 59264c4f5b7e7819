import type { ToolCall, ToolSpec } from '@claw/core';
import { jsonObject } from '@claw/core/lib/provider';

/** The call that a model wrote between `<tool_call>` tags, if it is whole and names a tool on offer. */
export function writtenCall(body: string, tools: ToolSpec[]): Omit<ToolCall, 'id'> | undefined {
  const written = jsonObject(body) ?? fromMarkup(body.trim(), tools);
  const tool = tools.find(({ name }) => name === written?.name);
  const args = written?.arguments ?? written?.parameters ?? {};
  return tool && { name: tool.name, arguments: typeof args === 'string' ? args : JSON.stringify(args) };
}

/** Qwen's `<function=NAME><parameter=KEY>value</parameter></function>`, where only the schema tells a value's type. */
function fromMarkup(body: string, tools: ToolSpec[]): Record<string, unknown> | undefined {
  const name = /^<function=([\w-]+)>/.exec(body)?.[1];
  if (!name || !body.endsWith('</function>')) return undefined;
  const schema: { properties?: Record<string, { type?: string }> } | undefined = tools.find(
    (tool) => tool.name === name,
  )?.parameters;

  const args = body
    .split('</parameter>')
    .slice(0, -1)
    .map((part) => {
      const opening = /<parameter=([\w-]+)>\n?/.exec(part);
      const key = opening?.[1] ?? '';
      const text = part.slice((opening?.index ?? 0) + (opening?.[0].length ?? 0)).replace(/\n$/, '');
      const isText = schema?.properties?.[key]?.type === 'string';
      return [key, isText ? text : (jsonObject(`{"value":${text}}`)?.value ?? text)];
    });
  return { name, arguments: Object.fromEntries(args) };
}
