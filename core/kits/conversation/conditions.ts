import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Conditions, Contribution, Conversation, Host } from '../../contracts/index.ts';

/** Whether a contribution's plugin can run and its conditions hold. */
export function isAvailable(
  host: Host,
  contribution: Contribution<Conditions>,
  conversation?: Conversation,
): boolean {
  return !contribution.problem && conditionsHold(host, contribution, conversation);
}

/** With no conversation, no path is looked at. A rule whose plugin is broken still applies, and so denies. */
export function conditionsHold(
  host: Host,
  { plugin, declaration }: Contribution<Conditions>,
  conversation?: Pick<Conversation, 'agent' | 'workspace'>,
): boolean {
  const { ifConfigured, ifExists, ifStored } = declaration;
  if (ifConfigured && !host.configured(ifConfigured)) return false;
  if (!conversation) return true;
  const { agent, workspace } = conversation;
  const paths = [
    ifExists && join(workspace, ifExists),
    ifStored && join(host.dataDirOf(plugin), ifStored.split('{agent}').join(agent)),
  ];
  return paths.every((path) => !path || existsSync(path));
}
