// What a terminal may have the home's server run, and how the server does that.
import type { CallOptions, CliRun, OperationCaller } from '@claw/core';
import type { Kernel } from '@claw/core/kernel';
import type { SocketCaller } from './socket.ts';

/** The contribution `name` of a point, with what it is given. */
export type RemoteCall = { name: string } & (
  | { point: 'methods'; params: object }
  | { point: 'operations'; input: object; cwd: string; assumeYes?: boolean }
  | ({ point: 'cli' } & Pick<CliRun, 'args' | 'options' | 'cwd'>)
);

export interface RemoteResult<Value = unknown> {
  value: Value;
  /** The server has changed the config, so its plugins are out of date. */
  changed: boolean;
}

/** The events of an operation or a command. */
export type OutputEvent = { print: string } | { warn: string };

/** How an operation or a command talks to the user's terminal, from whichever process. */
export type TerminalOutput = Pick<OperationCaller, 'print' | 'warn' | 'confirm' | 'drained'>;

export function isRepeatable(kernel: Kernel, { point, name }: RemoteCall): boolean {
  return (
    point !== 'cli' && kernel.list(point).some((each) => each.name === name && each.declaration.repeatable)
  );
}

export function terminalCaller(
  given: TerminalOutput & Pick<OperationCaller, 'cwd' | 'signal' | 'assumeYes'>,
): OperationCaller {
  return { via: 'terminal', origin: 'owner', agent: 'main', ...given };
}

export async function runRemoteCall(
  kernel: Kernel,
  call: RemoteCall,
  caller: SocketCaller,
  draining: AbortSignal,
): Promise<unknown> {
  if (call.point === 'methods')
    return (await kernel.load('methods', call.name))(call.params as never, caller);

  const output: TerminalOutput = {
    print: (text) => caller.emit({ print: text } satisfies OutputEvent),
    warn: (text) => caller.emit({ warn: text } satisfies OutputEvent),
    confirm: (text) => caller.confirm(text, draining),
    drained: () => caller.drained(draining),
  };
  if (call.point === 'operations') {
    const { name, input, cwd, assumeYes } = call;
    const operations = (await kernel.find('operations'))!;
    return operations.call(name, input, terminalCaller({ ...output, cwd, assumeYes, signal: caller.signal }));
  }

  async function callMethod(name: string, params: object = {}, options: CallOptions = {}): Promise<never> {
    const emit = (event: unknown): void => options.onEvent?.(event as never);
    const method = await kernel.load('methods', name);
    return method(params as never, { emit, signal: options.signal ?? caller.signal }) as never;
  }
  const { name, args, options, cwd } = call;
  const command = await kernel.load('cli', name);
  const claw = (): Promise<number> =>
    Promise.reject(new Error('Only a local command can run another command.'));
  return (await command({ ...output, args, options, cwd, call: callMethod, claw })) ?? 0;
}
