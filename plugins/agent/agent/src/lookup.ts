import type { Tool } from '@claw/core';
import { listFirst } from './prompt.ts';

const MAX_FOUND_TOOLS = 4;
const MAX_LISTED_TOOLS = 100;

/** The `tools` tool, given a query. Given a name, it is another tool's call by the time anything runs. */
export const lookUpTools: Tool<{ query?: string }> = async ({ query = '' }, { tools }) => {
  const { TextIndex } = await import('@claw/core/lib/text');
  const words: string[] = query.toLowerCase().match(/[\p{L}\d_-]+/gu) ?? [];
  const named = tools.filter(({ name }) => words.includes(name.toLowerCase()));
  const index = new TextIndex(
    tools,
    ({ name, description, group = '' }) => `${group} ${name} ${description}`,
  );
  // "search the web" names one tool and means another, so a name settles it only when there is nothing else.
  const described = named.length === words.length ? [] : index.search(query, MAX_FOUND_TOOLS);
  const offers = [...new Set([...named, ...described.map(({ item }) => item)])].map(({ name }) => name);
  const members = tools.filter(({ group }) => group?.toLowerCase() === words.join(' '));
  const others = members.map(({ name }) => name).filter((name) => !offers.includes(name));
  const lines = [
    offers.length > 0 && `Found: ${offers.join(', ')}.`,
    named.length < offers.length &&
      'Those are only the nearest. If none of them does it, there is no such tool.',
    others.length > 0 && `In that group, to look up by name: ${listFirst(others, MAX_LISTED_TOOLS)}.`,
  ].filter(Boolean);
  if (lines.length > 0) return { text: lines.join('\n'), offers };

  const all = new Set(tools.map(({ name, group }) => (group ? `the group ${group}` : name)));
  return `No tool matches. There are: ${[...all].join(', ')}.`;
};
