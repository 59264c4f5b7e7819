// What a cron's message asks for.
import { posix } from 'node:path';
import { split } from 'shlex';
import type { Command } from './shelf.ts';

type Words = Pick<Command, 'interpreter' | 'path' | 'args'>;

const INTERPRETER = /^(\S*\/)?(python[\d.]*|node|tsx|bun|deno|bash|sh|zsh|ruby|perl|php)$/;
const QUOTED = /'[^']*'|"[^"]*"/g;
const OPERATOR = /[;|&<>`]+|\$[({?\w]/;
/** Prose has semicolons and angle brackets too, so in it only what can be nothing but shell is refused. */
const SHELL_IN_PROSE =
  /\$\?|\$\([a-z]|; ?(printf|echo)\b|\b(ba|z)?sh -l?c\b|&&|\|\||\| ?(python|node|tee|jq|grep)\d*\b|\b2>[&/]|>>? ?\/(tmp|dev)\b/;

/**
 * The command in "run INTERPRETER SCRIPT", where either may be followed by options. Nothing for any other
 * message, which is a task for the agent. Throws if it relies on a shell, or runs a script that is not listed.
 */
export function commandIn(message: string, scripts: string[]): Words | undefined {
  const text = message.trim();
  if (!text) throw new Error('its message is empty');
  const [verb = '', ...words] = wordsOf(text);
  const at = words.findIndex((word, index) => index > 0 && !word.startsWith('-'));
  const [program = '', path] = [words[0], posix.normalize(words[at] ?? '-')];
  const runs =
    verb.toLowerCase() === 'run' &&
    (path.startsWith('scripts/') || (INTERPRETER.test(program) && /\/|\.\w/.test(path)));
  const bare = runs ? text.replaceAll(QUOTED, '') : text;
  const [syntax] = (runs && OPERATOR.exec(bare)) || SHELL_IN_PROSE.exec(bare) || [];
  if (syntax)
    throw new Error(`its message has "${syntax}", and jobs run without a shell. Put that in the script`);

  const args = words.slice(at + 1);
  if (!runs || (args.length > 0 && !args[0]!.startsWith('-'))) return undefined;
  if (!scripts.includes(path))
    throw new Error(`it runs ${JSON.stringify(path)}, which is not listed in scripts`);
  if (!/^(~?\/.+|\w[\w.+-]*)$/.test(program))
    throw new Error(
      `its interpreter, ${JSON.stringify(program)}, must be a program's name or an absolute path`,
    );
  return { interpreter: words.slice(0, at), path, args };
}

function wordsOf(text: string): string[] {
  try {
    return split(text);
  } catch {
    // An apostrophe in a sentence opens a quote that nothing closes.
    return text.split(/\s+/);
  }
}
