import { clip, expandHome } from '@claw/core/lib';

export type Placeholders = Record<'Body' | 'BodyStripped' | 'SessionId', string>;

/** The provider and the model that the extension adds to pi. */
const CLAW_MODEL = 'claw/agent';
const PLACEHOLDER = /\{\{\s*(Body|BodyStripped|SessionId)\s*\}\}/g;
const LEADING_BODY = /^\{\{\s*Body/;
const SESSION_FLAGS = ['--session', '--session-id', '--no-session', '--fork'];
// Arguments have a size limit. The whole text always goes in the prompt.
/** @limit The value of a placeholder in `engineCommand`. */
const MAX_VALUE_CHARS = 8000;

/** What to run for one turn: the owner's command in RPC mode, with claw's extension, model and session. */
export function commandLine(
  command: string[],
  values: Placeholders,
  paths: { extension: string; session: string },
): string[] {
  const [program, ...given] = command as [string, ...string[]];
  if (hasPlaceholder(program))
    throw new Error('The first word of engineCommand is the program, and cannot hold a placeholder.');

  const words = given.filter((word, index) => !/^--mode(=|$)/.test(word) && given[index - 1] !== '--mode');
  const ours = [
    ['--mode', 'rpc', '--extension', paths.extension],
    // pi would also follow a CLAUDE.md or an AGENTS.override.md, which a misled turn can write.
    ['--no-context-files'],
    words.includes('--model') ? [] : ['--model', CLAW_MODEL],
    words.some((word) => SESSION_FLAGS.includes(word)) ? [] : ['--session', paths.session],
  ].flat();
  // Ours come before the message, since pi takes a first argument such as "update" for a command.
  const at = words.findIndex(
    (word, index) => word === '--' || (LEADING_BODY.test(word) && !words[index - 1]?.startsWith('-')),
  );
  const filled = words.map((word) => fill(expandHome(word), values));
  return [expandHome(program), ...filled.toSpliced(at === -1 ? words.length : at, 0, ...ours)];
}

export function hasPlaceholder(word: string): boolean {
  return word.search(PLACEHOLDER) !== -1;
}

/** One pass, so a placeholder within a value stays text. A space keeps it from reading as a flag or a file. */
function fill(word: string, values: Placeholders): string {
  const filled = word.replaceAll(PLACEHOLDER, (_, name: keyof Placeholders) =>
    clip(values[name], MAX_VALUE_CHARS).replaceAll('\0', ''),
  );
  return word.startsWith('{{') && /^[-@]/.test(filled) ? ` ${filled}` : filled;
}
