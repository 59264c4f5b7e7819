import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Actor, CommandSpec, Context, RunningCommand } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { grantCommand } from '@claw/core/lib/rights';
import { GuardedProxy } from '@claw/core/lib/proxy';
import { authorityIn } from './authority.ts';
import { CALLER_PATH, withCaller } from './caller.ts';
import type { Ceilings } from './ceilings.ts';
import { Developer, gitConfig } from './developer.ts';
import { scrubbed } from './environment.ts';
import { Gate } from './gate.ts';
import { interception } from './interception.ts';
import { type Environment, launch } from './launch.ts';
import type manifest from './manifest.ts';
import type { Platform } from './platform.ts';
import type { Programs } from './programs.ts';
import { projectsOf } from './repositories.ts';
import type { ScratchSpace } from './scratch.ts';
import { Services } from './services.ts';
import { bundleIn, rootsOf, writeTrust } from './trust.ts';

/** A command that may run. `actor.signal` is aborted when it is killed or has ended. */
export interface Order extends Pick<
  CommandSpec,
  'command' | 'args' | 'env' | 'serve' | 'stdin' | 'stderrApart' | 'flows'
> {
  actor: Actor;
  cwd: string;
  bash: string;
  programs: Programs;
  closesHome?: boolean;
  ceilings: Ceilings;
  secrets: Environment;
  cleanup: AsyncDisposableStack;
  kill(this: void): void;
}

/** Starts a command in the sandbox, with its own proxy, token and git settings. */
export async function confine(
  ctx: Context<typeof manifest>,
  platform: Platform,
  space: ScratchSpace,
  order: Order,
): Promise<RunningCommand> {
  const { actor, cleanup, programs } = order;
  const { rights, turn } = actor;
  const scratch = space.of(turn.conversation.id);
  const runDir = cleanup.adopt(space.newRun(), (path) => {
    try {
      rmSync(path, { recursive: true, force: true });
    } catch (error) {
      ctx.log.warn(messageOf(error));
    }
  });

  const lender = new Developer(ctx, programs, actor);
  const developer = rights.developer ? lender : undefined;
  const [owner, githubToken, authority] = await Promise.all([
    developer || projectsOf(rights).length > 0 ? lender.settings(order.cwd) : undefined,
    developer?.lendGithubToken(),
    authorityIn(ctx.dataDir()),
  ]);
  const inside = platform.inside(runDir);
  const roots = rootsOf(programs);
  const trust = writeTrust(runDir, inside, roots, authority.cert);
  const ignored = owner ? lender.ignored(owner) : '';
  writeFileSync(join(runDir, 'gitignore'), ignored);
  const ignoreFile = ignored && join(inside, 'gitignore');
  writeFileSync(
    join(runDir, 'gitconfig'),
    gitConfig(turn.conversation.agent, ignoreFile, bundleIn(inside), developer && owner),
  );

  const gate = new Gate(ctx.use('policy'), actor, platform.isServed, developer);
  const { serve, token } = new Services(
    ctx,
    order,
    developer && ((request) => developer.lendCredentials(request)),
  );
  const proxy = new GuardedProxy({
    admit: (destination) => gate.open(destination),
    intercept: interception({ gate, loans: lender.loans, authority, roots: roots.all }, cleanup),
    serve: withCaller(token, order.serve, serve),
    password: platform.sharesLoopback ? token : undefined,
  });
  const notes = new Set<string>();
  const caches = developer?.caches() ?? [];
  const enclosure = await platform.enclose({ ...order, scratch, runDir, caches, proxy, token, notes });

  const env = {
    ...scrubbed('sandbox'),
    ...trust,
    ...order.env,
    GH_TOKEN: githubToken,
    ...order.secrets,
    ...enclosure.env,
    CLAW_RUN_TOKEN: token,
    CLAW_MODEL_URL: `${enclosure.origin}/v1`,
    CLAW_SEND_URL: `${enclosure.origin}/send`,
    CLAW_CALLER_URL: order.serve && `${enclosure.origin}${CALLER_PATH}`,
  };
  return {
    process: await launch(
      order.bash,
      { ...enclosure, env, stdin: order.stdin, stderrApart: order.stderrApart },
      actor.signal,
    ),
    kill: order.kill,
    refusals: () => [
      ...gate.refusals,
      ...notes,
      ...enclosure
        .unreachablePorts()
        .slice(0, 3)
        .map(
          (port) =>
            `Only this command can reach its port ${port}. To let later commands and the owner in, start it again after: ${grantCommand(turn.conversation.agent, { kind: 'port', value: String(port) })}`,
        ),
    ],
  };
}
