import { existsSync } from 'node:fs';
import type { Log } from '@claw/core';
import type { Kernel } from '@claw/core/kernel';
import { messageOf } from '@claw/core/lib';
import { type ProcessRole, logFor } from '../boot.ts';
import { damageReporter, snapshotIfDue } from '../database/upkeep.ts';
import type { Profile } from '../profile.ts';
import type { HomeLock } from './lock.ts';
import { ownerChatKeeper } from './owner-chat.ts';
import type { SocketServer } from './socket.ts';

const ROUND_MS = 2000;

export interface UpkeepParts {
  profile: Profile;
  processRole: ProcessRole;
  kernel: Kernel;
  lock: HomeLock;
  server: SocketServer;
}

/** What the holder does for the home by itself, every few seconds and as it leaves. */
export class HomeUpkeep {
  readonly #profile: Profile;
  readonly #log: Log;
  readonly #timer: NodeJS.Timeout;
  /** Those that cannot wait for the next round when the gateway starts or stops. */
  readonly #chores: (() => unknown)[];
  readonly #snapshot: () => Promise<void>;
  readonly #failures = new Set<string>();

  constructor({ profile, processRole, kernel, lock, server }: UpkeepParts) {
    this.#profile = profile;
    this.#log = logFor(profile, processRole, 'claw');
    const keepOwnerChat = ownerChatKeeper(profile.paths, kernel);
    this.#chores = [damageReporter(profile.paths.home, kernel), () => processRole.ready() && keepOwnerChat()];
    this.#snapshot = () => snapshotIfDue(profile, kernel);
    const round = [() => lock.renew(), () => server.renew(), ...this.#chores, this.#snapshot];
    this.#timer = setInterval(() => void this.#run(round), ROUND_MS).unref();
  }

  /** Call it when the gateway is ready, and once the holder has drained. */
  catchUp(): Promise<void> {
    return this.#run(this.#chores);
  }

  /** Call it while the store is open, since only a writer that closes last removes SQLite's side files. */
  end(): Promise<void> {
    clearInterval(this.#timer);
    return this.#run([this.#snapshot]);
  }

  async #run(chores: (() => unknown)[]): Promise<void> {
    // A home that is deleted or moved stays so.
    if (!existsSync(this.#profile.paths.home)) return;
    for (const chore of chores) {
      await Promise.try(chore).catch((error: unknown) => {
        if (!this.#failures.has(messageOf(error))) this.#log.warn(messageOf(error));
        this.#failures.add(messageOf(error));
      });
    }
  }
}
