// A crontab is bytes in no particular encoding. Here it is latin1 text, which keeps each of them as it is.
import { spawnSync } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import type { Finding } from '@claw/core';
import { codeOf, oneLine } from '@claw/core/lib';

/** Debian's cron takes no longer command. */
const MAX_COMMAND_BYTES = 998;
const PATIENCE_MS = 30_000;

export interface Change {
  /** The whole new crontab. */
  table: string;
  added: string[];
  removed: string[];
}

/** Throws unless `crontab` either shows the table or says that there is none. */
export function readCrontab(): string {
  const { status, stdout, problem } = crontab('-l');
  if (status === 0) return stdout;
  if (status === 1 && /^(crontab: )?no crontab for \S+$/.test(problem)) return '';
  throw new Error(`Your crontab could not be read, so it is left as it is: ${problem}`);
}

export function writeCrontab(table: string): void {
  const { status, problem } = crontab('-', Buffer.from(table, 'latin1'));
  if (status !== 0) throw new Error(`crontab refused the new table: ${problem}`);
}

/** Containers and WSL2 often have `crontab` and no daemon. It finds nothing where the processes cannot be seen. */
export function checkDaemon(): Finding[] {
  const names = globSync('/proc/[0-9]*/comm');
  const isCron = (file: string): boolean => {
    try {
      return /cron/i.test(readFileSync(file, 'utf8'));
    } catch {
      // The process has ended.
      return false;
    }
  };
  if (!names.includes('/proc/1/comm') || names.some(isCron)) return [];
  return [{ problem: 'No cron daemon seems to be running.', fix: 'Run: sudo service cron start' }];
}

/** A line that runs `argv`, and ends in a comment. */
export function lineFor(fields: string, argv: string[], comment: string): string {
  const command = `${argv.map(quote).join(' ')} # ${comment}`;
  if (/\p{Cc}/u.test(command))
    throw new Error(
      `A crontab cannot hold a line break or other control character: ${JSON.stringify(command)}`,
    );
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES)
    throw new Error(`This is too long for cron. Shorten the job's name or the path of the home: ${command}`);
  return `${fields} ${command}`;
}

/** The active lines that end in `marker`. */
export function linesWith(marker: string, table: string): string[] {
  return table.split('\n').flatMap((line) => (isMarked(marker, line) ? fromBytes(line) : []));
}

/** Makes the lines that end in `marker` these and no others. Every line that stays keeps its place. */
export function reconcile(table: string, marker: string, wanted: string[]): Change {
  const missing = new Set(wanted);
  const removed: string[] = [];
  const kept = table.split(/(?<=\n)/).filter((ended) => {
    const line = ended.replace(/\n$/, '');
    if (!isMarked(marker, line) || missing.delete(fromBytes(line))) return true;
    removed.push(fromBytes(line));
    return false;
  });
  const added = [...missing];
  const tail = Buffer.from(added.map((line) => `${line}\n`).join('')).toString('latin1');
  // cron refuses a table whose last line has no end.
  return { table: kept.join('').replace(/(?<=[^\n])$/, '\n') + tail, added, removed };
}

function isMarked(marker: string, line: string): boolean {
  return !line.trimStart().startsWith('#') && line.trimEnd().endsWith(` ${marker}`);
}

function fromBytes(line: string): string {
  return Buffer.from(line, 'latin1').toString();
}

/**
 * Quotes for cron and then the shell. A `%` is escaped outside the quotes, and a backslash always comes
 * before a quote, since crons differ on what they do with `\%` and `\\`.
 */
function quote(word: string): string {
  if (/^[\w/.:@+-]+$/.test(word)) return word;
  const spellings: Record<string, string> = { '%': String.raw`'\%'`, "'": `'"'"'`, '\\': String.raw`\''` };
  return `'${word.replaceAll(/[%'\\]/g, (character) => spellings[character]!)}'`;
}

function crontab(flag: string, input?: Buffer): { status: number | null; stdout: string; problem: string } {
  const env = { ...process.env, LC_ALL: 'C' };
  const { error, status, stdout, stderr } = spawnSync('crontab', [flag], {
    input,
    env,
    timeout: PATIENCE_MS,
  });
  if (codeOf(error) === 'ENOENT')
    throw new Error('There is no crontab program. Install cron, as with `sudo apt install cron`.');
  const problem = oneLine(String(stderr ?? ''), 500).trim() || (error?.message ?? `it exited with ${status}`);
  return { status: error ? null : status, stdout: stdout?.toString('latin1'), problem };
}
