import { quote } from 'shlex';
import type { Actor, Grant, Limits, Rights } from '../../contracts/index.ts';

/** The ceiling that keeps a later turn to these rights. */
export function limitsOf(rights: Rights): Limits {
  const { folders, hosts, readHosts, ports, developer, tools, skills, secrets, sandbox } = rights;
  return { folders, hosts, readHosts, ports, developer, tools, skills, secrets, sandbox };
}

/** The same actor, which is refused wherever the owner would have been asked. */
export function withoutAsking<Asker extends Actor>(actor: Asker): Asker {
  return { ...actor, rights: { ...actor.rights, mayAsk: false } };
}

/** Whether an entry in a list of tools covers this one. `mcp__files__*` covers all that begin so. */
export function coversTool(entry: string, name: string): boolean {
  return entry.endsWith('__*') ? name.startsWith(entry.slice(0, -1)) : entry === name;
}

/** The command with which the owner would give an agent this grant. */
export function grantCommand(agent: string, { kind, value }: Grant): string {
  const words = [
    `claw grant add --${kind}`,
    kind !== 'developer' && quote(value),
    agent !== 'main' && `--agent ${agent}`,
  ];
  return words.filter(Boolean).join(' ');
}
