// Lets the inspection of what commands left be finished by another process, when claw has died under them.
import { type ChildProcess, spawn } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { readText, replaceFile } from '@claw/core/lib';
import { toBytePath } from '@claw/core/lib/system';
import type { WritableArea } from './writable-area.ts';
import { type AutorunBaseline, scanForAutorun } from './autorun-scan.ts';
import { UnapprovedInstructions } from './instructions.ts';
import { getCrashFolder, listCrashFiles } from './crash-files.ts';
import { describeForOwner, isWorthReporting } from './reports.ts';
import { FolderIndex } from './folder-index.ts';

/** Its input closes when claw ends, even by SIGKILL. The commands die by the same means, a moment later. */
const WATCHDOG = `read -r _; test -e "$1" || exit; command -p sleep 0.2
exec "$2" -e 'import(process.argv[1]).then((plugin) => plugin.afterCrash(...process.argv.slice(2)))' "$3" "$4" "$1"`;

interface StoredRecord {
  version: 1;
  areas: WritableArea[];
  baseline: AutorunBaseline;
}

/** What this process's running commands can write, and what was there before them. */
export class CrashRecord {
  readonly #dataDir: string;
  readonly #entryPoint: string;
  readonly #file: string;
  #watchdog?: ChildProcess;
  #written?: string;

  /** `entryPoint` is the module that exports `afterCrash`. */
  constructor(dataDir: string, entryPoint: string) {
    this.#dataDir = dataDir;
    this.#entryPoint = entryPoint;
    this.#file = join(getCrashFolder(dataDir), `${crypto.randomUUID()}.json`);
  }

  save(areas: WritableArea[], baseline: AutorunBaseline): void {
    const text =
      areas.length > 0 ? JSON.stringify({ version: 1, areas, baseline } satisfies StoredRecord) : undefined;
    if (text === this.#written) return;
    if (text) {
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      replaceFile(this.#file, text);
      this.#watchdog ??= this.#startWatchdog();
    } else rmSync(this.#file, { force: true });
    this.#written = text;
  }

  /** Finishes what earlier processes left, and hands `tell` each notice that the owner has yet to get. */
  async recover(tell: (id: string, notice: string) => void): Promise<void> {
    for (const file of listCrashFiles(this.#dataDir)) {
      if (file.endsWith('.json') && file !== this.#file) await finishScan(this.#dataDir, file);
    }
    for (const file of listCrashFiles(this.#dataDir).filter((each) => each.endsWith('.txt'))) {
      tell(file, readText(file)!);
      rmSync(file);
    }
  }

  close(): void {
    this.#watchdog?.stdin!.destroy();
  }

  #startWatchdog(): ChildProcess {
    const args = ['-c', WATCHDOG, 'claw', this.#file, process.execPath, this.#entryPoint, this.#dataDir];
    const env = { HOME: process.env.HOME, XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME };
    const child = spawn('/bin/sh', args, {
      cwd: '/',
      env,
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const forget = (): void => void (this.#watchdog = undefined);
    child.on('error', forget).on('exit', forget).unref();
    (child.stdin as Socket).unref();
    return child;
  }
}

/** The watchdog and the next claw may both run this. Whichever is second finds nothing left to disable. */
export async function finishScan(dataDir: string, recordFile: string): Promise<void> {
  const text = readText(recordFile);
  if (!text) return;
  const { areas, baseline }: StoredRecord = JSON.parse(text);
  const outcome = await scanForAutorun(new FolderIndex(), baseline, {
    judged: areas,
    ended: true,
    standIns: toBytePath(dataDir),
  });
  new UnapprovedInstructions(dataDir).note(outcome.instructions);
  const disabled = outcome.disabled.filter(isWorthReporting);
  if (disabled.length > 0) replaceFile(`${recordFile}.${process.pid}.txt`, describeForOwner(disabled));
  rmSync(recordFile, { force: true });
}
