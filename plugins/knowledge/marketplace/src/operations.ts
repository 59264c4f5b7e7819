import type { OperationHandlers, TerminalContext, TerminalManifest } from '@claw/core';
import { installOperations } from '@claw/registry/client/install';
import type manifest from './manifest.ts';
import { skillInstaller } from './market.ts';

export default function operations(
  ctx: TerminalContext<typeof manifest>,
): OperationHandlers<TerminalManifest<typeof manifest>> {
  const installer = skillInstaller(ctx, ctx.signal, (call) =>
    ctx.use('homeClient').call('marketplace.skills', call),
  );
  return installOperations('skill', installer);
}
