import type { Operation } from '@claw/core';
import type { Kernel } from '@claw/core/kernel';
import { lazyOperations } from '@claw/core/lib/operations';
import type { Profile } from '../profile.ts';
import type { CommandSession } from '../command-session.ts';
import * as declared from './declarations.ts';

/** What the host has in every process. */
export interface HostParts {
  profile: Profile;
  kernel: Kernel;
}

/** The host's operations, each imported when it is called. Those that need a `session` run only at a terminal. */
export function hostHandlers(parts: HostParts, session: CommandSession | undefined): [string, Operation][] {
  const anywhere = [
    ...group(declared.configOperations, () => import('./config.ts'), parts),
    ...group(declared.pluginOperations, () => import('./plugin.ts'), parts),
    ...group(declared.secretOperations, () => import('./secret.ts'), parts),
  ];
  if (!session) return anywhere;
  return [
    ...anywhere,
    ...group(declared.pluginInstallOperations, () => import('../plugins/operations.ts'), parts.profile),
    ...group(declared.gatewayOperations, () => import('./gateway.ts'), session),
    ...group(declared.logOperations, () => import('./logs.ts'), parts.profile.paths),
    ...group(declared.completionOperations, () => import('../completion.ts'), undefined),
    ...group(declared.backupOperations, () => import('./backup.ts'), session),
    ...group(declared.databaseOperations, () => import('./database.ts'), session),
    ...group(declared.updateOperations, () => import('./update.ts'), session),
  ];
}

function group<Declared extends object, Given>(
  declarations: Declared,
  load: () => Promise<{ default(given: Given): declared.HandlersOf<Declared> }>,
  given: Given,
): [string, Operation][] {
  return lazyOperations(Object.keys(declarations), async () => (await load()).default(given));
}
