import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { extname, join } from 'node:path';
import type { Rights } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { bubblewrapArguments, openContestedMounts, prepareStandIns } from './bubblewrap.ts';
import { MIB, sharedMemoryMiB } from './command-limits.ts';
import { type Mount, planMounts, listPrivateFiles } from './mounts.ts';
import type { SandboxedCommand } from './platform.ts';
import { tryRealPath, SYSTEM_FOLDERS } from './programs.ts';
import { Placeholders, watchForReplacement } from './placeholders.ts';

const HARDWARE = ['/sys/devices/system/cpu', '/sys/fs/cgroup'];

/** The files that commands see on Linux. */
export class LinuxMounts {
  readonly #placeholders = new Placeholders();
  readonly #rootsOwn = process.getuid!() === 0 ? listPrivateFiles('/etc') : [];
  #overlays?: boolean;
  #help?: string;

  /** Returns a command's mounts, and keeps them sound until it ends. */
  open(sandboxed: SandboxedCommand, bwrap: string): { mounts: Mount[]; descriptors: number[] } {
    const { actor, scratch, programs, caches } = sandboxed;
    this.#guard(sandboxed);
    const all = (access: Mount['access'], paths: string[], source?: string): Mount[] =>
      paths.map((path) => ({ path, access, source }));
    const homes = [homedir(), tryRealPath(homedir()) ?? '/'].filter((path) => path !== '/');
    const base = [
      ...all('read', [...SYSTEM_FOLDERS, ...HARDWARE, ...programs.installations()]),
      ...all('hidden', [
        ...this.#rootsOwn.filter(existsSync),
        ...programs.keptBeside(),
        ...programs.rehashers(),
      ]),
      ...all(
        'overlay',
        caches.length > 0 && this.#hasOverlays(bwrap, sandboxed.bash, caches[0]!) ? caches : [],
      ),
      ...all(sandboxed.closesHome ? 'read' : 'write', homes, scratch.home),
      ...all('write', ['/tmp'], scratch.tmp),
    ];
    const mounts = prepareStandIns(planMounts(actor.rights, base), this.#placeholders);
    mounts.push(this.#sharedMemory(sandboxed, bwrap));
    return this.#knows(bwrap, '--bind-fd')
      ? openContestedMounts(mounts, sandboxed.cleanup)
      : { mounts, descriptors: [] };
  }

  #knows(bwrap: string, option: string): boolean {
    this.#help ??= spawnSync(bwrap, ['--help'], { env: {}, encoding: 'utf8' }).stdout;
    return this.#help.includes(option);
  }

  /** A bubblewrap that cannot give a size to a folder in memory gets one on disk. */
  #sharedMemory({ limits, runDir }: SandboxedCommand, bwrap: string): Mount {
    const mount: Mount = { path: '/dev/shm', access: 'write' };
    if (this.#knows(bwrap, '--size')) return { ...mount, bytes: sharedMemoryMiB(limits) * MIB };
    return { ...mount, source: mkdirSync(join(runDir, 'shm'), { recursive: true }) };
  }

  #guard({ actor, cleanup, notes, kill }: SandboxedCommand): void {
    const guarded = guardedPaths(actor.rights);
    cleanup.defer(this.#placeholders.hold());
    for (const path of guarded) this.#placeholders.make(path, extname(path) === '');
    cleanup.defer(
      watchForReplacement(guarded, (path) => {
        notes.add(
          `It was ended because ${path} was replaced, which left that file unprotected. Start it again.`,
        );
        kill();
      }),
    );
  }

  /** Overlays need bubblewrap 0.11 and Linux 5.11. */
  #hasOverlays(bwrap: string, bash: string, path: string): boolean {
    const trial = bubblewrapArguments([
      { path: '/', access: 'read' },
      { path, access: 'overlay' },
    ]);
    return (this.#overlays ??= spawnSync(bwrap, [...trial, bash, '--version'], { env: {} }).status === 0);
  }
}

/** The standing and hidden paths that a command could otherwise write. */
function guardedPaths({ standing, hidden, folders }: Rights): string[] {
  const outermost = hidden.filter((path) => !hidden.some((other) => other !== path && isInside(other, path)));
  return [...standing, ...outermost].filter((path) =>
    folders.some((folder) => folder.write && isInside(folder.path, path)),
  );
}
