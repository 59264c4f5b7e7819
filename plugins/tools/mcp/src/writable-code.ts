import { basename } from 'node:path';
import type { Ctx, LocalTarget } from './settings.ts';

const SCRIPT = /\.([cm]?[jt]s|py|sh|rb|jar|dll|php)\b/i;
/** What one of these is first given is code, even as a folder or as a line of shell. */
const RUNNER = /^(node|npx|tsx|bunx?|deno|python[\d.]*|uvx?|pipx|(ba|z)?sh|ruby|go)$/;
const CODE_OPTION = /^(--(directory|project|prefix|cwd|from|with(-editable)?|package|require|import)|-C)$/;
const CODE_VARIABLE = /^((NODE_|PYTHON|CLASS)?PATH|NODE_OPTIONS|VIRTUAL_ENV)$/;

/** Refuses a server that an agent could rewrite, since it would then run what it liked outside the sandbox. */
export async function refuseWritableCode(ctx: Ctx, server: LocalTarget): Promise<void> {
  const writable = await ctx.use('policy').writableFolders();
  const folder = writable.namedBy({ argv: listCodeArguments(server), cwd: server.cwd });
  if (!folder) return;
  throw new Error(
    `An agent can rewrite ${folder}, and this MCP server runs code from there or has it as its cwd. ` +
      "Move the server out of it, or take back the agent's or the skill's grant.",
  );
}

/** The words that may name its code. The others name data, such as the folder that a file server shares. */
function listCodeArguments({ command, args, env }: LocalTarget): string[] {
  const first = RUNNER.test(basename(command)) && args.find((word) => !/^(-|run$)/.test(word));
  const named = args.filter(
    (word, index) =>
      word === first ||
      SCRIPT.test(word) ||
      CODE_OPTION.test(word.split('=')[0]!) ||
      CODE_OPTION.test(args[index - 1] ?? ''),
  );
  const searched = Object.entries(env).flatMap(([name, value]) =>
    CODE_VARIABLE.test(name) ? value.split(':') : [],
  );
  return [command, ...named, ...searched];
}
