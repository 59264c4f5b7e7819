// Parsers run in a process of their own, with this file as its program. However long a document keeps one busy,
// and however much memory it takes, the gateway goes on and gets all of it back.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { messageOf } from '@claw/core/lib';
import type { ReadOptions, ReadResult } from './read.ts';

/** @limit The memory for reading one downloaded document. */
const MAX_MEMORY_BYTES = 512 * 1024 * 1024;
const MAX_MEMORY_MIB = MAX_MEMORY_BYTES / 2 ** 20;
/** A thread, since a parser never yields. It also ends a process that has outlived claw. */
const WATCHDOG = `
  const { workerData: seconds } = process.getBuiltinModule('node:worker_threads');
  setInterval(() => {
    if (process.memoryUsage.rss() > ${MAX_MEMORY_BYTES} || process.uptime() > seconds) process.kill(process.pid, 'SIGKILL');
  }, 20);`;

/** Reads the document in an open file. */
export async function readInChildProcess(
  fd: number,
  options: ReadOptions & { seconds: number },
  signal: AbortSignal,
): Promise<ReadResult> {
  signal.throwIfAborted();
  const child = fork(import.meta.filename, {
    stdio: [fd, 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
    env: {},
    execArgv: [],
    signal,
  });
  let reading: ReadResult | undefined;
  child
    .once('message', (message) => (reading = message as ReadResult))
    .send({ ...options, mib: MAX_MEMORY_MIB });
  const [code] = await once(child, 'close');
  const overLimit = `reading it takes more than ${options.seconds} seconds or ${MAX_MEMORY_MIB} MiB of memory`;
  return reading ?? { problem: code === null ? overLimit : `its reader failed with exit code ${code}` };
}

async function serve(): Promise<void> {
  const [[options], { readDocument }] = await Promise.all([once(process, 'message'), import('./read.ts')]);
  new Worker(WATCHDOG, { eval: true, workerData: options.seconds }).unref();
  const reading = await readDocument(readFileSync(0), options).catch((error: unknown) => ({
    problem: messageOf(error),
  }));
  process.send!(reading, () => process.exit());
}

if (process.argv[1] === import.meta.filename) void serve();
