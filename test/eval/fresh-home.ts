import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import type { ModelChoice } from './model-choice.ts';
import type { Files } from './task.ts';

const CLAW = join(import.meta.dirname, '../../cli/bin/claw.js');
const MAX_STOP_MS = 5000;
const UNLISTED_FOLDERS = new Set(['.claw', '.git', '.cache', 'node_modules']);

/** A temporary machine with the built `claw`, which has nothing of the caller's but PATH and the model. */
export class FreshHome {
  readonly userHome = realpathSync(mkdtempSync(join(tmpdir(), 'claw-eval-')));
  readonly clawHome = join(this.userHome, '.claw');
  readonly workspace = join(this.clawHome, 'agents/main');
  readonly #options = {
    cwd: this.userHome,
    env: { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: this.userHome, LANG: 'C.UTF-8' },
  };
  #gateway?: ChildProcess;

  constructor({ settings, secretsFile }: ModelChoice, moreSettings: object) {
    const config = { version: 1, gateway: { port: 0 }, timeZone: 'UTC', ...moreSettings, ...settings };
    mkdirSync(this.workspace, { recursive: true });
    writeFileSync(join(this.clawHome, 'config.yaml'), stringify(config));
    writeFileSync(join(this.clawHome, 'secrets.env'), secretsFile, { mode: 0o600 });
  }

  pathOf(path: string): string {
    return path.startsWith('~/') ? join(this.userHome, path.slice(2)) : join(this.workspace, path);
  }

  writeFiles(files: Files): void {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(this.pathOf(path)), { recursive: true });
      writeFileSync(this.pathOf(path), text);
    }
  }

  readFiles(): Files {
    return Object.fromEntries([...filesIn(this.workspace, ''), ...filesIn(this.userHome, '~/')]);
  }

  /** Resolves to the program's output, and rejects if it fails. */
  async run(program: string, ...args: string[]): Promise<string> {
    return (await promisify(execFile)(program, args, { ...this.#options, timeout: 60_000 })).stdout;
  }

  claw(...args: string[]): Promise<string> {
    return this.run(process.execPath, CLAW, ...args);
  }

  async startGateway(): Promise<void> {
    const gateway = spawn(process.execPath, [CLAW, 'gateway', 'start', '--foreground'], {
      ...this.#options,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#gateway = gateway;
    let log = '';
    await new Promise<void>((resolve, reject) => {
      gateway
        .once('error', reject)
        .once('close', () => reject(new Error(`The gateway did not start:\n${log}`)));
      gateway.stderr.setEncoding('utf8').on('data', (text: string) => {
        log += text;
        if (log.includes('Ready')) resolve();
      });
    });
  }

  async remove(): Promise<void> {
    const gateway = this.#gateway;
    if (gateway?.exitCode === null && !gateway.signalCode) {
      const impatience = setTimeout(() => gateway.kill('SIGKILL'), MAX_STOP_MS);
      gateway.kill('SIGTERM');
      await once(gateway, 'exit');
      clearTimeout(impatience);
    }
    rmSync(this.userHome, { recursive: true, force: true, maxRetries: 5 });
  }
}

function filesIn(folder: string, prefix: string): [path: string, text: string][] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry): [string, string][] => {
    const path = join(folder, entry.name);
    if (entry.isFile()) return [[prefix + entry.name, readFileSync(path, 'utf8')]];
    const isListed = entry.isDirectory() && !UNLISTED_FOLDERS.has(entry.name);
    return isListed ? filesIn(path, `${prefix}${entry.name}/`) : [];
  });
}
