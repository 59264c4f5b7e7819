import type { Context, HomeClient, Host, OperationCaller, Shape } from '@claw/core';
import type manifest from './manifest.ts';

/** The context in the process that holds the home. */
export type HomeCtx = Context<typeof manifest>;

/** What that has in common with the context of the terminal entry point. */
export interface Ctx extends Pick<HomeCtx, 'config' | 'dataDir' | 'list' | 'log' | 'packageDir' | 'secrets'> {
  use(name: 'host'): Host;
}

/** One `claw deploy`: its options, its terminal, and its way to the home. */
export interface DeployCommand
  extends
    Pick<OperationCaller, 'cwd' | 'assumeYes' | 'print' | 'warn' | 'confirm'>,
    Pick<HomeClient, 'call' | 'claw'> {
  options: Shape<typeof manifest.terminal.contributes.operations.deploy, 'input'>;
}
