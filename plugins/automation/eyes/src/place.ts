import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '@claw/core';
import { readText } from '@claw/core/lib';
import { tryLock } from '@claw/core/lib/system';

/** The plugin's files, and the daemon as other processes see it. */
export class Place {
  readonly journal: string;
  readonly pidFile: string;
  readonly #lock: string;
  readonly #host: Host;

  constructor(host: Host, dataDir: string) {
    this.#host = host;
    this.journal = join(dataDir, 'journal.sqlite');
    this.pidFile = join(dataDir, 'daemon.pid');
    this.#lock = join(dataDir, 'daemon.lock');
  }

  /** The daemon holds this lock for as long as it lives. */
  lock(): (() => void) | undefined {
    return tryLock(this.#lock);
  }

  daemon(): { running: boolean; pid?: number } {
    const unlock = this.lock();
    unlock?.();
    return unlock ? { running: false } : { running: true, pid: Number(readText(this.pidFile)) || undefined };
  }

  redact(text: string): string {
    return this.#host.redact(text);
  }

  /** It changes whenever the config does. */
  configStamp(): number | undefined {
    return statSync(this.#host.configFile, { throwIfNoEntry: false })?.ctimeMs;
  }

  async succeeds(...args: string[]): Promise<boolean> {
    const [code] = await once(this.claw(...args), 'exit');
    return code === 0;
  }

  /** Runs `claw` on this home, in a process that outlives this one. */
  claw(...args: string[]): ChildProcess {
    const { command, home, configFile } = this.#host;
    const config = existsSync(configFile) ? ['--config', configFile] : [];
    const env = { ...process.env, CLAW_HOME: home };
    const options = { cwd: home, env, detached: true, stdio: 'ignore' } as const;
    return spawn(command[0]!, [...command.slice(1), ...args, ...config], options);
  }
}
