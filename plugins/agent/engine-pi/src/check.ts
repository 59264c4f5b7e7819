import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Finding, Rights, TurnInfo } from '@claw/core';
import { expandHome, forAgent, oneLine } from '@claw/core/lib';
import { hasPlaceholder } from './command.ts';
import { OFFLINE } from './process.ts';
import { piActor, type Ctx } from './scope.ts';

const INSTALL = 'npm install -g @earendil-works/pi-coding-agent';
const FIND_PROGRAM = 'type -P -- "$1"';
const LIST_MISSING = 'for path; do [[ -e $path ]] || echo "$path"; done';

export async function checkCommands(ctx: Ctx): Promise<Finding[]> {
  const problems = await Promise.all(
    ctx
      .use('host')
      .agents()
      .map((agent) => problemOf(ctx, agent)),
  );
  return problems.flatMap((problem) => problem ?? []);
}

async function problemOf(ctx: Ctx, agent: string): Promise<Finding | undefined> {
  const host = ctx.use('host');
  const { engine, engineCommand } = forAgent(ctx.config, agent);
  if (engine !== 'pi') return undefined;
  const workspace = host.agentDir(agent);
  const conversation = {
    kind: 'chat',
    id: 'trial',
    agent,
    audience: 'private',
    workspace,
    filesDir: workspace,
  } as const;
  const turn: TurnInfo = { id: 'trial', conversation, inputs: [], origin: 'owner', signal: ctx.signal };
  const rights = { ...(await ctx.use('policy').rights(turn)), mayAsk: false };
  /** Resolves to the output, or to nothing where the sandbox does not work, which its own check reports. */
  const run = async (
    sandbox: Rights['sandbox'],
    command: string,
    args: string[],
  ): Promise<string | undefined> => {
    const actor = piActor(turn, { ...rights, sandbox }, AbortSignal.timeout(20_000));
    const running = await ctx
      .use('sandbox')
      .start(actor, { command, args, cwd: '/', env: OFFLINE })
      .catch(() => undefined);
    return (
      running && (await Promise.all([text(running.process.stdout), once(running.process, 'exit')]))[0].trim()
    );
  };

  const [name, ...args] = engineCommand.map(expandHome) as [string, ...string[]];
  const program = name.includes('/') ? resolve(workspace, name) : name;
  const whose = `The agent ${agent} runs on pi, and`;
  const found = await run('off', FIND_PROGRAM, [program]);
  const absent = found ? args.slice(0, 1).find((arg) => isPath(arg) && !existsSync(arg)) : program;
  if (absent) {
    const fix = `Install pi with \`${INSTALL}\`, or give its whole path in agents.${agent}.engineCommand.`;
    return { problem: `${whose} ${absent} cannot be found.`, fix };
  }
  if (rights.sandbox !== 'on') return undefined;

  const paths = [found!, ...args.filter((arg) => isPath(arg) && existsSync(arg))];
  const [unseen] = (await run('on', LIST_MISSING, paths))?.split('\n') ?? [];
  if (unseen) {
    const fix = `Run \`claw grant add --read ${installationOf(unseen)} --agent ${agent}\`.`;
    return { problem: `${whose} the sandbox cannot see ${unseen}.`, fix };
  }
  const version = basename(program) === 'pi' ? await run('on', '"$1" --version', [program]) : undefined;
  if (version === undefined || /^(1\.\d\d+|[2-9]|\d\d+)\./m.test(version)) return undefined;
  return {
    problem: `${whose} needs version 1.11 or later. In the sandbox, \`pi --version\` says: ${oneLine(version, 200)}`,
    fix: `With Node 22.19 or later on PATH, run \`${INSTALL}\`. A gateway keeps its old PATH until \`claw gateway install\` or, if it is no service, \`claw gateway restart\`.`,
  };
}

function isPath(word: string): boolean {
  return isAbsolute(word) && !hasPlaceholder(word);
}

/** A Node program needs the packages around it. */
function installationOf(path: string): string {
  return /^.*?\/node_modules(?=\/)/.exec(path)?.[0] ?? dirname(path);
}
