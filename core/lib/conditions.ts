import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Conditions, Contribution, Conversation, Host } from '../contracts/index.ts';

/** Whether a contribution's plugin can run and its conditions hold. With no conversation, no path is looked at. */
export function isAvailable(
  host: Host,
  { plugin, problem, declaration }: Contribution<Conditions>,
  conversation?: Conversation,
): boolean {
  const { ifConfigured, ifExists, ifStored } = declaration;
  if (problem || (ifConfigured && !host.configured(ifConfigured))) return false;
  if (!conversation) return true;
  const { agent, workspace } = conversation;
  const paths = [
    ifExists && join(workspace, ifExists),
    ifStored && join(host.dataDirOf(plugin), ifStored.split('{agent}').join(agent)),
  ];
  return paths.every((path) => !path || existsSync(path));
}
