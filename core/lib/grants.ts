import type { Grant } from '../contracts/index.ts';

/** The command with which the owner would give an agent this grant. */
export function grantCommand(agent: string, { kind, value }: Grant): string {
  const quoted = kind === 'port' ? value : `'${value.replaceAll("'", String.raw`'\''`)}'`;
  const words = [
    `claw grant add --${kind}`,
    kind !== 'developer' && quoted,
    agent !== 'main' && `--agent ${agent}`,
  ];
  return words.filter(Boolean).join(' ');
}
