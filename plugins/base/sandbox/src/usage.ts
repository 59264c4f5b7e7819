// What a sandbox on Linux is using, read from its own /proc, which no process inside can leave.
import { existsSync, readdirSync, statfsSync } from 'node:fs';
import { type CommandLimits, type UsageGauge, MIB, type ResourceUsage } from './command-limits.ts';
import { readProc } from './ports.ts';

export interface SandboxProbe {
  /** The sandbox's first process, once it has one. */
  pid(this: void): number | undefined;
  /** A path that exists only inside. Until it does, that process still sees the machine's /proc. */
  marker: string;
  /** The folders whose files are held in memory. */
  inMemory: string[];
}

export function createSandboxGauge(
  { pid, marker, inMemory }: SandboxProbe,
  limits: CommandLimits,
): UsageGauge {
  function read(): ResourceUsage | undefined {
    const root = `${pid()}/root`;
    if (!existsSync(`/proc/${root}${marker}`)) return undefined;
    try {
      const ids = readdirSync(`/proc/${root}/proc`).filter((name) => /^\d+$/.test(name));
      if (ids.length > limits.processes) return { processes: ids.length, bytes: 0 };
      const files = sum(inMemory.map((folder) => bytesIn(`/proc/${root}${folder}`)));
      return measureProcesses(
        ids.map((id) => `${root}/proc/${id}`),
        files,
        limits,
      );
    } catch {
      return undefined;
    }
  }
  return { intervalMs: 100, read };
}

function measureProcesses(processes: string[], files: number, { memoryMiB }: CommandLimits): ResourceUsage {
  const statuses = processes.map(readStatus);
  const count = sum(statuses.map((status) => field(status, 'Threads')));
  const resident = statuses.map((status) => kibibytes(status, 'RssAnon', 'RssShmem', 'VmSwap'));
  if (files + sum(resident) <= memoryMiB * MIB) return { processes: count, bytes: files + sum(resident) };

  // That counts a page once for each process that shares it. The exact figure is slow to get.
  const shares = processes.map((path) => readProc(`${path}/smaps_rollup`));
  const own = shares.map((text, index) =>
    text.includes('Pss_Anon') ? kibibytes(text, 'Pss_Anon', 'SwapPss') : resident[index]!,
  );
  const mapped = sum(shares.map((text) => kibibytes(text, 'Pss_Shmem')));
  return { processes: count, bytes: sum(own) + Math.max(files, mapped) };
}

/** A process whose first thread has ended shows its memory only under the others. */
function readStatus(path: string): string {
  const status = readProc(`${path}/status`);
  if (status.includes('RssAnon') || field(status, 'Threads') < 2) return status;
  try {
    return readProc(`${path}/task/${readdirSync(`/proc/${path}/task`).at(-1)}/status`);
  } catch {
    return status;
  }
}

function bytesIn(folder: string): number {
  if (!existsSync(folder)) return 0;
  const { blocks, bfree, bsize } = statfsSync(folder);
  return (blocks - bfree) * bsize;
}

function kibibytes(text: string, ...names: string[]): number {
  return sum(names.map((name) => field(text, name))) * 1024;
}

function field(text: string, name: string): number {
  return Number(new RegExp(`\\n${name}:\\s+(\\d+)`).exec(text)?.[1] ?? 0);
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
