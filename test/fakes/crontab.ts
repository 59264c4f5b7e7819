// A `crontab` program that keeps its table in a test's own folder, and a cron that runs a line as Debian's does.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';

const PROGRAM = String.raw`#!/bin/sh
here=$(dirname "$0"); export LC_ALL=C
fail() { echo "$1" >&2; exit 1; }
case "$*" in
-l)
  [ -e "$here/broken" ] && fail "$(cat "$here/broken")"
  [ -e "$here/table" ] || fail 'no crontab for ann'
  cat "$here/table" ;;
-)
  cat > "$here/new"
  [ -z "$(tail -c1 "$here/new")" ] || fail "new crontab file is missing newline before EOF, can't install."
  grep -aqvE '^[[:space:]]*(#.*|[A-Za-z_]+ *=.*|(@[a-z]+ +|([-0-9*,/]+ +){5}).+)?$' "$here/new" && fail "errors in crontab file, can't install."
  grep -aqE '^([^ ]+ +){5}.{999}' "$here/new" && fail 'command too long'
  mv "$here/new" "$here/table"; printf . >> "$here/writes" ;;
*) fail 'usage error' ;;
esac
`;

export function fakeCrontab() {
  const dir = tempDir();
  writeFileSync(join(dir, 'crontab'), PROGRAM, { mode: 0o755 });
  const read = (name: string) =>
    existsSync(join(dir, name)) ? readFileSync(join(dir, name)) : Buffer.alloc(0);
  return {
    /** Put it first on PATH. */
    dir,
    bytes: () => read('table'),
    lines: () => read('table').toString().split('\n').filter(Boolean),
    writes: () => read('writes').length,
    set: (table: string | Buffer) => writeFileSync(join(dir, 'table'), table),
    /** Makes `crontab -l` fail with this message, or work again. */
    spoil: (message?: string) =>
      message === undefined ? rmSync(join(dir, 'broken')) : writeFileSync(join(dir, 'broken'), message),
  };
}

/** What the shell is given: `\%` and `\\` lose a backslash, and a bare `%` ends the command. */
export function commandOf(line: string): string {
  return line
    .replace(/^(\S+ +){5}/, '')
    .replaceAll(/\\([^])|%.*/g, (all, next) => (next === undefined ? '' : '%\\'.includes(next) ? next : all));
}

/** Runs a line in cron's environment. `mail` is what cron would send to the user. */
export function fire(line: string, HOME: string): Promise<{ code: number; mail: string }> {
  const env = { HOME, LOGNAME: 'ann', SHELL: '/bin/sh', PATH: '/usr/bin:/bin' };
  return new Promise((resolve) =>
    execFile('/bin/sh', ['-c', commandOf(line)], { env, cwd: HOME }, (error, stdout, stderr) =>
      resolve({ code: Number(error?.code ?? 0), mail: stdout + stderr }),
    ),
  );
}
