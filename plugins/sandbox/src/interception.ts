import type { Server } from 'node:http';
import { splitHost } from '@claw/core/lib';
import type { ProxyParts } from '@claw/core/lib/proxy';
import type { HeldBodies } from './held-bodies.ts';
import type { InspectorParts } from './inspector.ts';

const MAX_INSPECTED_HOSTS = 100;

/** On macOS, Go's programs check certificates with the system, which cannot be told to trust the proxy for one command. */
export const GO_TRUSTS_PROXY = process.platform !== 'darwin';

/** Gives one command an inspector for each host that it may only read from. */
export function interception(
  parts: Omit<InspectorParts, 'bodies'>,
  cleanup: AsyncDisposableStack,
): ProxyParts['intercept'] {
  const servers = new Map<string, Promise<Server>>();
  let bodies: HeldBodies | undefined;

  return async ({ name: given, port }, client) => {
    const place = `${given}:${port}`;
    const destination = { name: splitHost(place).name, port };
    if (!GO_TRUSTS_PROXY && client?.startsWith('Go-http-client')) return undefined;
    if (!(await parts.gate.isInspected(destination))) return undefined;

    const { Inspector } = await import('./inspector.ts');
    const { HeldBodies } = await import('./held-bodies.ts');
    bodies ??= new HeldBodies();
    if (!servers.has(place)) {
      if (servers.size === MAX_INSPECTED_HOSTS)
        throw parts.gate.needsGrant(
          destination.name,
          `A command has tried over ${MAX_INSPECTED_HOSTS} hosts`,
        );
      servers.set(
        place,
        cleanup.adopt(new Inspector(destination, { ...parts, bodies }), (each) => each.close()).open(),
      );
    }
    return servers.get(place);
  };
}
