import type { Host, Limits, Rights, ToolDeclaration } from '../contracts/index.ts';

/** The ceiling that keeps a later turn to these rights. */
export function limitsOf(rights: Rights): Limits {
  const { folders, hosts, ports, developer, tools, skills, secrets, sandbox } = rights;
  return { folders, hosts, ports, developer, tools, skills, secrets, sandbox };
}

/** Whether an entry in a list of tools covers this one. `mcp__files__*` covers all that begin so. */
export function coversTool(entry: string, name: string): boolean {
  return entry.endsWith('__*') ? name.startsWith(entry.slice(0, -1)) : entry === name;
}

/** Whether a tool, or a source of tools, exists for the model. */
export function isAvailable(
  host: Host,
  { problem, declaration }: { problem?: string; declaration: Pick<ToolDeclaration, 'ifConfigured'> },
): boolean {
  return !problem && (!declaration.ifConfigured || host.configured(declaration.ifConfigured));
}
