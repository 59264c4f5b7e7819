// What a cron's message asks for.
import { posix } from 'node:path';
import { interpreterFor } from '@claw/core/lib';
import { split } from 'shlex';
import type { ScriptCommand } from './installation.ts';

type Words = Pick<ScriptCommand, 'interpreter' | 'path' | 'args'>;

const INTERPRETER = /^(\S*\/)?(python[\d.]*|node|tsx|bun|deno|bash|sh|zsh|ruby|perl|php)$/;
/** Programs that take words of their own before the script, as in `uv run` or `claw flow run`. */
const LAUNCHER = /^(\S*\/)?(uv|poetry|pipenv|pdm|conda|npx|pnpm|yarn|bun|deno|env|claw)$/;
const QUOTED = /'[^']*'|"[^"]*"/g;
const OPERATOR = /[;|&<>`]+|\$[({?\w]/;
/** Prose has semicolons and angle brackets too, so in it only what can be nothing but shell is refused. */
const SHELL_IN_PROSE =
  /\$\?|\$\([a-z]|; ?(printf|echo)\b|\b(ba|z)?sh -l?c\b|&&|\|\||\| ?(python|node|tee|jq|grep)\d*\b|\b2>[&/]|>>? ?\/(tmp|dev)\b/;

/**
 * The command in "run INTERPRETER SCRIPT", where either may be followed by options. "run" and the interpreter may be
 * left out. Nothing for any other message, which is a task for the agent. Throws if it relies on a shell, or runs a
 * script that is not listed.
 */
export function parseCronMessage(message: string, scripts: string[]): Words | undefined {
  const text = message.trim();
  if (!text) throw new Error('its message is empty');
  const command = splitCommand(wordsOf(text));
  const bare = command ? text.replaceAll(QUOTED, '') : text;
  const [syntax] = (command && OPERATOR.exec(bare)) || SHELL_IN_PROSE.exec(bare) || [];
  if (syntax)
    throw new Error(`its message has "${syntax}", and jobs run without a shell. Put that in the script`);
  if (!command) return undefined;

  const { interpreter, path, args } = command;
  // As in "run python3 scripts/a.py and sum it up".
  if (args.length > 0 && !args[0]!.startsWith('-')) return undefined;
  if (!scripts.includes(path))
    throw new Error(`it runs ${JSON.stringify(path)}, which is not listed in scripts`);
  const [program] = interpreter;
  if (program === undefined) return { ...command, interpreter: interpreterFor(path) };
  if (!/^(~?\/.+|\w[\w.+-]*)$/.test(program))
    throw new Error(
      `its interpreter, ${JSON.stringify(program)}, must be a program's name or an absolute path`,
    );
  return command;
}

/** Splits the words around the script, if they begin as a command line does. */
function splitCommand(all: string[]): Words | undefined {
  const saysRun = all[0]?.toLowerCase() === 'run';
  const words = saysRun ? all.slice(1) : all;
  const [program = ''] = words;
  const splitAt = (at: number): Words => ({
    interpreter: words.slice(0, at),
    path: posix.normalize(words[at]!),
    args: words.slice(at + 1),
  });

  const script = words.findIndex(isInScripts);
  if (script === 0 || (script > 0 && LAUNCHER.test(program))) return splitAt(script);
  const afterOptions = words.findIndex((word, index) => index > 0 && !word.startsWith('-'));
  if (afterOptions < 0) return undefined;
  if (afterOptions === script) return saysRun || INTERPRETER.test(program) ? splitAt(script) : undefined;
  // A file outside scripts/ is a mistake to report, and no task for the agent.
  const runsFile = saysRun && INTERPRETER.test(program) && /\/|\.\w/.test(words[afterOptions]!);
  return runsFile ? splitAt(afterOptions) : undefined;
}

function isInScripts(word: string): boolean {
  return posix.normalize(word).startsWith('scripts/');
}

function wordsOf(text: string): string[] {
  try {
    return split(text);
  } catch {
    // An apostrophe in a sentence opens a quote that nothing closes.
    return text.split(/\s+/);
  }
}
