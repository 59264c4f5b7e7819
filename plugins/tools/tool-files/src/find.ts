import { type Dirent, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join, matchesGlob, relative } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { createContext, Script } from 'node:vm';
import type { Call, Policy } from '@claw/core';
import { clip, codeOf, isInside, readBytes } from '@claw/core/lib';

/** @limit The results of `list` and `search`. */
const MAX_RESULTS = 200;
/** @limit The files that `list` and `search` look at. */
const MAX_VISITED_FILES = 200_000;
/** @limit The size of a file that `search` reads. */
const MAX_FILE_BYTES = 20 * 1024 * 1024;
const PATTERN_MS = 2000;
const NOT_ENTERED = new Set(['.git', 'node_modules']);

interface Where {
  path?: string;
  glob?: string;
}

export async function list(policy: Policy, { path, glob }: Where, call: Call): Promise<string> {
  const scope = await enter(policy, call, path);
  const matches = globber(glob);
  const found: string[] = [];
  for await (const { path: file, entry } of walk(scope, scope.root, glob !== undefined)) {
    const name = relative(scope.root, file);
    if (matches(name)) found.push(entry.isDirectory() ? `${name}/` : name);
    if (found.length > MAX_RESULTS) break;
  }
  return report(found, glob ? 'No file matches.' : 'The folder is empty.');
}

export async function search(policy: Policy, args: Where & { pattern: string }, call: Call): Promise<string> {
  const grep = matcher(args.pattern);
  const scope = await enter(policy, call, args.path);
  const { workspace } = call.rights;
  const found: string[] = [];
  const unread: string[] = [];
  for await (const path of filesIn(scope, args.glob)) {
    const name = isInside(workspace, path) ? relative(workspace, path) : path;
    const bytes = await policy
      .open(scope.call, path)
      .then((fd) => readBytes(fd, MAX_FILE_BYTES))
      .catch(() => undefined);
    if (!bytes) unread.push(name);
    const hits = bytes && !bytes.includes(0) ? grep(new TextDecoder().decode(bytes)) : [];
    found.push(...hits.map((hit) => `${name}:${hit}`));
    if (found.length > MAX_RESULTS) break;
  }
  const skipped = `\n[Unreadable or over 20 MiB, so not searched: ${clip(unread.join(', '), 300)}]`;
  return report(found, 'Nothing matches.') + (unread.length > 0 ? skipped : '');
}

interface Scope {
  policy: Policy;
  root: string;
  /** The call, able to read `root` even where the owner has allowed that only once. */
  call: Call;
  visited: number;
}

async function enter(policy: Policy, call: Call, path = '.'): Promise<Scope> {
  const root = await policy.locate(call, path);
  const folders = [...call.rights.folders, { path: root, write: false }];
  return { policy, root, visited: 0, call: { ...call, rights: { ...call.rights, folders, mayAsk: false } } };
}

async function* filesIn(scope: Scope, glob?: string): AsyncIterable<string> {
  if (!statSync(scope.root).isDirectory()) return yield scope.root;
  const matches = globber(glob);
  for await (const { path, entry } of walk(scope, scope.root, true)) {
    if (entry.isFile() && matches(relative(scope.root, path))) yield path;
  }
}

/** Yields entries in name order. It follows no link, and passes over what the call may not read. */
async function* walk(
  scope: Scope,
  dir: string,
  deep: boolean,
): AsyncIterable<{ path: string; entry: Dirent }> {
  const entries = await readdir(dir, { withFileTypes: true }).catch((error: unknown) => {
    if (dir === scope.root) throw error;
    return [];
  });
  for (const entry of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    if (++scope.visited > MAX_VISITED_FILES)
      throw new Error(`There are over ${MAX_VISITED_FILES} files. Pick a smaller folder.`);
    // Matching blocks, so other conversations and /stop get their turn between files.
    await breathe(undefined, { signal: scope.call.signal });
    const path = join(dir, entry.name);
    if (!scope.policy.readable(scope.call.rights, path)) continue;
    yield { path, entry };
    if (deep && entry.isDirectory() && !NOT_ENTERED.has(entry.name)) yield* walk(scope, path, deep);
  }
}

/** A glob with no slash matches a file's name at any depth. */
function globber(glob: string | undefined): (path: string) => boolean {
  if (glob === undefined) return () => true;
  return timed((path) => matchesGlob(glob.includes('/') ? path : basename(path), glob));
}

/** Returns a function from a text to its matching lines. */
function matcher(pattern: string): (text: string) => string[] {
  const regex = new RegExp(pattern, 'i');
  return timed((text) =>
    text
      .split(/\r?\n/)
      .flatMap((line, index) => (regex.test(line) ? `${index + 1}: ${clip(line.trim(), 300)}` : []))
      .slice(0, MAX_RESULTS + 1),
  );
}

/** Gives each call of `match` a time limit, since a pattern can take years. */
function timed<Result>(match: (text: string) => Result): (text: string) => Result {
  const context = createContext({ match, text: '' });
  const script = new Script('match(text)');
  return (text) => {
    context.text = text;
    try {
      return script.runInContext(context, { timeout: PATTERN_MS }) as Result;
    } catch (error) {
      if (codeOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      throw new Error('That pattern takes too long to match. Use a simpler one.', { cause: error });
    }
  };
}

function report(found: string[], none: string): string {
  const more =
    found.length > MAX_RESULTS ? [`[Only the first ${MAX_RESULTS} are shown. Narrow it down.]`] : [];
  return [...found.slice(0, MAX_RESULTS), ...more].join('\n') || none;
}
