// Two programs that read one bot each get some of its messages.
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Check, Context, Host } from '@claw/core';
import { codeOf, kindOf, readText, replaceFile } from '@claw/core/lib';
import { type Account, accountsOf } from './source/accounts.ts';
import { namesIn, readJson } from './source/files.ts';
import { type Place, Source } from './source/home.ts';

/** Either entry point's context. */
type Ctx = Pick<Context, 'dataDir' | 'list' | 'secrets'> & { use(name: 'host'): Host };

const STOP_OPENCLAW =
  'Run `openclaw gateway stop`, and `openclaw gateway uninstall` so that it does not start again.';

interface Lock {
  pid: number;
  configPath?: string;
  role?: string;
  startTime?: number;
}

/** Nothing unless OpenClaw is running. `channels` are those that claw has in common with it. */
export function warningOf(place: Place, channels: string[]): string | undefined {
  const pid = gatewayOf(place);
  if (!pid) return undefined;
  const shared = channels.length > 0 ? `, and each takes some of the messages on ${channels.join(', ')}` : '';
  return `Warning: OpenClaw is still running (process ${pid}). While both run, jobs run twice${shared}. ${STOP_OPENCLAW}`;
}

/** The process id of OpenClaw's gateway for this home, if it is running. */
function gatewayOf({ dir, configFile }: Place): number | undefined {
  const locksIn = (parent: string): Lock[] => {
    const folder = join(parent, `openclaw-${process.getuid!()}`);
    const names = namesIn(folder).filter((name) => /^gateway\.\w+\.lock$/.test(name));
    return names.flatMap((name) => readJson<Lock>(join(folder, name)) ?? []);
  };
  // Older versions keep the locks of every home in one place.
  const older = locksIn(tmpdir()).filter(
    ({ configPath = '' }) => configPath === configFile || dirname(configPath) === dir,
  );
  return [...locksIn(join(dir, 'tmp')), ...older].find((lock) => !lock.role && isAlive(lock))?.pid;
}

function isAlive({ pid, startTime }: Lock): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (codeOf(error) !== 'EPERM') return false;
  }
  // Another process may have the id by now.
  const started = readText(`/proc/${pid}/stat`)?.split(') ').at(-1)!.split(' ')[19];
  return !started || !startTime || Number(started) === startTime;
}

/** The channel of claw's that is this very bot. */
export function sameBot(ctx: Ctx, { kind, tokens: [token] }: Account): string | undefined {
  const host = ctx.use('host');
  return host
    .instances('channels')
    .filter((name) => token?.value && kindOf(name, ctx.list('channels'))?.name === kind)
    .find(
      (name) => ctx.secrets.get(String(host.instance('channels', name).settings.tokenEnv)) === token!.value,
    );
}

/** Tells later checks where to look. */
export function watch(ctx: Ctx, { dir, configFile }: Place): void {
  replaceFile(join(ctx.dataDir(), 'source.json'), JSON.stringify({ format: 1, dir, configFile }));
}

export async function check(ctx: Ctx): ReturnType<Check> {
  const place = readJson<Place>(join(ctx.dataDir(), 'source.json'));
  if (!place || !existsSync(place.configFile) || !gatewayOf(place)) return [];
  using source = new Source(place, ctx.dataDir('cache'));
  return accountsOf(source)
    .flatMap((account) => (account.enabled && sameBot(ctx, account)) || [])
    .map((name) => ({
      problem: `OpenClaw is running with the same bot as the channel ${name}, and takes some of its messages.`,
      fix: STOP_OPENCLAW,
    }));
}
