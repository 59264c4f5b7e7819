import { join } from 'node:path';
import type { Host, Policy, Rights } from '@claw/core';
import { hostCovers } from '@claw/core/lib/rights';
import { destinationOf } from '@claw/core/lib/network';
import type { Reach, Target, WatchEvent } from './types.ts';

// In this file, no rights means a watch of the owner's own.

export function findReach(host: Host, rights?: Rights): Reach {
  if (!rights) return { hidden: [join(host.home, 'state')] };
  return { hosts: [...rights.hosts, ...rights.readHosts], hidden: rights.hidden };
}

/** The folder or host of a target, if these rights lack it. Addresses are checked when they are resolved. */
export function findMissingGrant(policy: Policy, target: Target, rights?: Rights): string | undefined {
  if (!rights) return undefined;
  if (target.trigger === 'file') return policy.readable(rights, target.root) ? undefined : target.root;
  const url = new URL(target.url);
  const { name, port } = destinationOf(url);
  const isGranted = [...rights.hosts, ...rights.readHosts].some((host) =>
    hostCovers(host, `${name}:${port}`),
  );
  return isGranted ? undefined : url.host;
}

export function keepReadable(policy: Policy, events: WatchEvent[], rights?: Rights): WatchEvent[] {
  return events.filter(({ path }) => !rights || !path || policy.readable(rights, path));
}
