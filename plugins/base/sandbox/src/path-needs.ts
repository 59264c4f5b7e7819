// What a command line seems to need of the places that it names. This is a guess, which only decides what the
// owner is asked: the sandbox allows nothing for it.
import { homedir } from 'node:os';
import { basename, isAbsolute, resolve } from 'node:path';

export interface PathNeed {
  /** Absolute, up to its first glob or variable. It may not exist. */
  path: string;
  /**
   * - `use`: a program that claw does not know is given it, so it is read, or else made.
   * - `work`: such a program runs in it.
   * - `make`: it is made as a folder.
   */
  to: 'read' | 'use' | 'work' | 'write' | 'make';
  /** What `mv` moves to it. */
  from?: string[];
}

/** A guess is not worth the time that a longer script would take. */
const MAX_STEPS = 300;
const setOf = (words: string): Set<string> => new Set(words.split(/\s+/));
const READING_PROGRAMS =
  setOf(`ls cat head tail wc du df stat file tree find fd grep egrep rg sort uniq cut tr diff cmp jq
  sed awk pwd test [ [[ realpath readlink basename dirname md5sum sha1sum sha256sum strings xxd od column nl
  true false read for done fi date which sleep exit less more tac rev paste comm fold numfmt seq fgrep zgrep zcat
  zipinfo pdfinfo identify ffprobe mdls hexdump shasum sha512sum cksum md5 type whoami id uname`);
const PRINTING_PROGRAMS = setOf('echo printf export');
const CHANGING_PROGRAMS = setOf('mv rm rmdir touch tee chmod truncate rename gzip gunzip unlink shred');
const COPYING_PROGRAMS = setOf('cp ln rsync install');
const READING_GIT_COMMANDS = setOf(
  'status log diff show blame grep ls-files ls-tree rev-parse shortlog describe',
);
/** These come before the program. */
const LEADING_WORD =
  /^(\w+=.*|[{}!]|do|then|else|elif|if|while|until|time|exec|command|env|xargs|-.*|\{\})$/s;
const HERE_DOCUMENT = /<<-?[ \t]*(['"]?)(\w+)\1(.*)\n[^]*?(?:^\t*\2$|(?![^]))/gm;
const TOKEN =
  /#.*|\d*>&[\d-]+|[\d&]*>+|[;&|()`<\n]|(?:[^\s;&|()`<>'"\\]|\\[^]|'[^']*'|"(?:[^"\\]|\\[^])*")+/g;

/** `write` is the caller's word on the programs that claw does not know. */
export function guessPathNeeds(command: string, cwd: string, write?: boolean): PathNeed[] {
  const steps = splitIntoSteps(command).slice(0, MAX_STEPS);
  // As in `for f in ~/a/*; do rm "$f"; done`, what is changed may have been named by another step.
  const indirect = steps.some(
    ({ program, words, fed }) =>
      CHANGING_PROGRAMS.has(program) && (fed || words.some((word) => word.startsWith('$'))),
  );
  const needs: PathNeed[] = [{ path: cwd, to: write ? 'write' : 'read' }];
  let folder = cwd;
  const add = (to: PathNeed['to'], words: string[]): PathNeed[] => {
    const named = words.filter((word) => isAbsolute(word) || (to !== 'use' && /^[^$-]/.test(word)));
    const added = named.map((word) => ({ path: resolve(folder, literalPart(word)), to }));
    needs.push(...added);
    return added;
  };

  for (const { program, words, outputs } of steps) {
    add('write', outputs);
    const operands = words
      .map((word) => word.replace(/^--?[\w-]+=/, ''))
      .filter((word) => !word.startsWith('-'));
    if (program === 'cd') {
      folder = resolve(folder, literalPart(operands[0] ?? homedir()));
      add(write ? 'write' : 'read', [folder]);
    } else if (program === 'mkdir') add('make', operands);
    else if (COPYING_PROGRAMS.has(program)) {
      add('read', operands.slice(0, -1));
      add('write', operands.slice(-1));
    } else if (changes(program, words)) {
      const added = add('write', operands);
      if (program === 'mv' && added.length > 1)
        added.at(-1)!.from = added.slice(0, -1).map(({ path }) => path);
    } else if (
      READING_PROGRAMS.has(program) ||
      (program === 'git' && words.some((word) => READING_GIT_COMMANDS.has(word)))
    )
      add(indirect ? 'write' : 'read', operands.filter(isAbsolute));
    else if (program && !PRINTING_PROGRAMS.has(program)) {
      add(write ? 'write' : 'use', operands.filter(isAbsolute));
      if (write !== false) add('work', [folder]);
    }
    if (indirect) add('write', [folder]);
  }
  return needs;
}

interface Step {
  program: string;
  words: string[];
  /** The files that its output is sent to. */
  outputs: string[];
  /** It gets further words from `xargs`. */
  fed: boolean;
}

function splitIntoSteps(command: string): Step[] {
  const steps: Step[] = [];
  let [words, outputs, redirected]: [string[], string[], boolean] = [[], [], false];
  for (const [token] of `${command}\n`.replaceAll(HERE_DOCUMENT, '$3\n').matchAll(TOKEN)) {
    if (/^[;&|()`\n]$/.test(token)) {
      const at = words.findIndex((word) => !LEADING_WORD.test(word));
      const program = at < 0 ? '' : basename(words[at]!);
      steps.push({ program, words: words.slice(at + 1), outputs, fed: words.includes('xargs') });
      [words, outputs] = [[], []];
    } else if (!/^(#|<|[\d&]*>|\\\n$)/.test(token)) (redirected ? outputs : words).push(unquoted(token));
    redirected = /^[\d&]*>+$/.test(token);
  }
  return steps;
}

function changes(program: string, words: string[]): boolean {
  if (program === 'sed') return words.some((word) => /^(-[a-zE]*i|--in-place)/.test(word));
  if (program === 'find') return words.some((word) => word === '-delete' || CHANGING_PROGRAMS.has(word));
  return CHANGING_PROGRAMS.has(program);
}

function unquoted(word: string): string {
  return word
    .replace(/^~(?=$|\/)|(?<=^"?|=)\$(HOME\b|\{HOME\})/, homedir)
    .replaceAll(/\\([^])|'([^']*)'|"((?:[^"\\]|\\[^])*)"/g, '$1$2$3');
}

/** The folders of a path that come before its first glob or variable. */
function literalPart(word: string): string {
  const at = word.search(/[*?[{$]/);
  return at < 0 ? word : word.slice(0, word.lastIndexOf('/', at) + 1);
}
