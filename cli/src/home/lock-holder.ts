// A holder that does not answer cannot say who it is. A recorded process id may have passed to another program, so
// the system is asked who has this home's lock now.
import { globSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { unlessMissing } from '@claw/core/lib';
import type { Paths } from '../paths.ts';
import { runTool } from '../run-tool.ts';
import { lockFiles } from './lock.ts';

export interface LockHolder {
  pid: number;
  isGateway: boolean;
  /** The `--port` that it was started with. */
  portFlag?: number;
}

/** Nothing when the home is free, or its holder cannot be told for certain, as in another container. */
export async function findLockHolder(paths: Paths): Promise<LockHolder | undefined> {
  const files = lockFiles(paths).map((file) =>
    join(unlessMissing(() => realpathSync(dirname(file))) ?? dirname(file), basename(file)),
  );
  const system = process.platform === 'linux' ? linux : macOS;
  const pids = new Set(await system.lockers(files));
  pids.delete(process.pid);
  const [pid] = pids;
  if (pid === undefined || pids.size > 1) return undefined;

  const line = await system.commandLine(pid);
  const port = / --port[ =](\d+)/.exec(line)?.[1];
  const isGateway = /(^|\s)gateway (.* )?start (.* )?--foreground(\s|$)/.test(line);
  return { pid, isGateway, portFlag: port === undefined ? undefined : Number(port) };
}

export function describeSilence({ home }: Paths, holder: LockHolder | undefined): string {
  if (holder?.isGateway)
    return `The gateway, process ${holder.pid}, does not answer. \`claw gateway restart\` ends it and starts it again.`;
  const who = holder ? `Process ${holder.pid}` : 'Another claw process';
  return `${who} holds ${home} and does not answer. If you suspended it with Ctrl-Z, bring it back with \`fg\`. Otherwise end it.`;
}

const linux = {
  lockers: (files: string[]): number[] =>
    globSync('/proc/[0-9]*/fd/*').flatMap((fd) => {
      const hasLock = unlessGone(
        () =>
          files.includes(readlinkSync(fd).replace(/ \(deleted\)$/, '')) &&
          /^lock:.* WRITE /m.test(readFileSync(fd.replace('/fd/', '/fdinfo/'), 'utf8')),
      );
      return hasLock ? Number(fd.split('/')[2]) : [];
    }),
  commandLine: (pid: number): string =>
    unlessGone(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ')) ?? '',
};

const macOS = {
  /** lsof fails when nobody has the file open. */
  async lockers(files: string[]): Promise<number[]> {
    const lists = await Promise.all(files.map((file) => runTool('lsof', ['-t', '--', file]).catch(() => '')));
    return lists.flatMap((list) => list.match(/\d+/g) ?? []).map(Number);
  },
  commandLine: (pid: number): Promise<string> =>
    runTool('ps', ['-ww', '-o', 'args=', '-p', String(pid)]).catch(() => ''),
};

/** A process may end, or be another user's. */
function unlessGone<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
