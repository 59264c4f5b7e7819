// How much of the machine one command may take.
import { execFile } from 'node:child_process';
import { constants, totalmem } from 'node:os';
import { promisify } from 'node:util';

export const MIB = 1024 * 1024;
/** As a shell reports a program that the kernel ended for the size of a file. */
const FILE_TOO_LARGE = 128 + constants.signals.SIGXFSZ;

export interface CommandLimits {
  memoryMiB: number;
  /** Threads count, as they do for the kernel. */
  processes: number;
  fileMiB: number;
}

export interface ResourceUsage {
  bytes: number;
  processes: number;
}

export interface UsageGauge {
  intervalMs: number;
  /** Nothing, when the command cannot be measured just now. */
  read(): ResourceUsage | undefined | Promise<ResourceUsage | undefined>;
}

export function resolveCommandLimits(
  settings: Partial<CommandLimits> & Omit<CommandLimits, 'memoryMiB'>,
): CommandLimits {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return { ...settings, memoryMiB: settings.memoryMiB ?? Math.floor((memory * 0.75) / MIB) };
}

export function sharedMemoryMiB({ memoryMiB }: CommandLimits): number {
  return Math.ceil(memoryMiB / 2);
}

/**
 * Ends a command that passes a limit, and notes which. Returns the undo. The kernel's own limits will not do:
 * that on memory stops Node and Java from starting, and that on processes does not bind root.
 */
export function watchUsage(
  gauge: UsageGauge,
  limits: CommandLimits,
  { notes, kill }: { notes: Set<string>; kill(this: void): void },
): () => void {
  let watching = true;
  const timer = setTimeout(() => void look(), gauge.intervalMs).unref();
  async function look(): Promise<void> {
    const { processes = 0, bytes = 0 } = (await gauge.read()) ?? {};
    if (!watching) return;
    const crowded = processes > limits.processes;
    if (!crowded && bytes <= limits.memoryMiB * MIB) return void timer.refresh();
    notes.add(`It was ended. ${crowded ? describeProcessLimit(limits) : describeMemoryLimit(limits)}`);
    kill();
  }
  return () => {
    watching = false;
    clearTimeout(timer);
  };
}

/** Measures a process group, where a command has no namespace of its own to be counted in. */
export function createProcessGroupGauge(ps: string, group: number): UsageGauge {
  async function read(): Promise<ResourceUsage | undefined> {
    const listed = await promisify(execFile)(ps, ['-A', '-o', 'pgid=,rss='], { env: {} }).catch(() => null);
    const rows = Array.from(listed?.stdout.matchAll(new RegExp(`^ *${group} +(\\d+)$`, 'gm')) ?? []);
    return { processes: rows.length, bytes: rows.reduce((sum, [, kib]) => sum + Number(kib) * 1024, 0) };
  }
  return { intervalMs: 1000, read };
}

/** Names the limits behind the errors in a command's output, which the kernel words without them. */
export function explainLimitErrors(limits: CommandLimits, output: string, exitCode: number | null): string[] {
  const fileLimit = `A command may write no file over ${limits.fileMiB} MiB. ${describeHowToRaise('fileMiB')}`;
  const sharedMemoryLimit = `If it is /dev/shm that is full: that holds ${sharedMemoryMiB(limits)} MiB, half of a command's memory. ${describeHowToRaise('memoryMiB')}`;
  return [
    (exitCode === FILE_TOO_LARGE || /File size limit exceeded|File too large|EFBIG/i.test(output)) &&
      fileLimit,
    /fork.*Resource temporarily unavailable|spawn.* EAGAIN|(start new|create native) thread/.test(output) &&
      describeProcessLimit(limits),
    /No space left on device|ENOSPC/.test(output) && sharedMemoryLimit,
  ].filter((note) => note !== false);
}

function describeMemoryLimit({ memoryMiB }: CommandLimits): string {
  return `A command may use ${memoryMiB} MiB of memory. ${describeHowToRaise('memoryMiB')}`;
}

function describeProcessLimit({ processes }: CommandLimits): string {
  return `A command may have ${processes} processes and threads. ${describeHowToRaise('processes')}`;
}

function describeHowToRaise(setting: keyof CommandLimits): string {
  return `The owner can raise that with: claw config set commandLimits.${setting} NUMBER`;
}
