// Commands that run outside the sandbox.
import type { Actor, CommandSpec, Policy, RunningCommand } from '@claw/core';
import { shellQuote } from '@claw/core/lib';
import { serveOnHost } from './caller.ts';
import type { Order } from './confinement.ts';
import { scrubbed } from './environment.ts';
import { launch } from './launch.ts';
import { isGranted, offerFor } from './prefix.ts';
import type { Programs } from './programs.ts';

export async function approveOnHost(
  policy: Policy,
  programs: Programs,
  actor: Actor,
  spec: CommandSpec & { cwd: string },
): Promise<void> {
  const { cwd } = spec;
  const command = lineOf(spec);
  // A grant covers a command line, and nothing else that steers the program.
  const open = spec.stdin || spec.args || spec.env;
  // Only the turns that may ask have the owner's full rights, of which these grants are a part.
  const grants = actor.rights.mayAsk ? policy.grants(actor.turn.conversation.agent) : [];
  if (open || !isGranted(command, grants, programs)) {
    await policy.approve(actor, {
      action: `run this outside the sandbox${spec.stdin ? ', and send it any input' : ''}`,
      detail: cwd === actor.rights.workspace ? command : `# in ${cwd}\n${command}`,
      always: open ? undefined : offerFor(command, cwd, programs),
    });
  }
}

export async function onHost(order: Order, PATH: string | undefined): Promise<RunningCommand> {
  const { bash, command, args = [], cwd, stdin, stderrApart, serve, kill } = order;
  const served = serve && (await serveOnHost(serve, order.cleanup));
  const env = { ...scrubbed('host'), ...order.env, PATH, ...order.secrets, ...served };
  const argv = [bash, '--norc', '-c', '--', command, 'bash', ...args];
  const { fileMiB } = order.ceilings;
  const child = await launch(bash, { argv, cwd, env, fileMiB, stdin, stderrApart }, order.actor.signal);
  return { process: child, kill, refusals: () => [] };
}

/** The command with its arguments, as the owner is shown it. */
export function lineOf({ command, args }: CommandSpec): string {
  return args ? `set -- ${shellQuote(...args)}; ${command}` : command;
}
