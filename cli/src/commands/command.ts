import type { CliDeclaration, CliRun } from '@claw/core';
import type { Session } from '../session.ts';

export type HostCommand = (run: CliRun, session: Session) => void | number | Promise<void | number>;

/** Commands by their words. Each one's code is imported when it runs. */
export type HostCommands = Record<string, CliDeclaration & { load(this: void): Promise<HostCommand> }>;
