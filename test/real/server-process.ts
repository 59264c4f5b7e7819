import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

export interface Server {
  origin: string;
  /** Its HOME, which is removed when it stops. */
  folder: string;
  stop(): Promise<void>;
}

interface Launch {
  command: [string, ...string[]];
  env?: Record<string, string>;
  /** Answers 200 once the server is ready. */
  readyPath: string;
}

const MAX_START_MS = 300_000;

/** Starts a server on a free loopback port, and waits until it is ready. */
export async function startServer(describe: (port: number, folder: string) => Launch): Promise<Server> {
  const [port, folder] = [await freePort(), mkdtempSync(join(tmpdir(), 'claw-server-'))];
  const {
    command: [program, ...args],
    env,
    readyPath,
  } = describe(port, folder);
  const child = spawn(program, args, {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, OMP_NUM_THREADS: '1', MKL_NUM_THREADS: '1', ...env },
  });
  let log = '';
  for (const output of [child.stdout, child.stderr])
    output.on('data', (bytes: Buffer) => (log = (log + bytes.toString()).slice(-4000)));
  const ended = once(child, 'exit');
  const server: Server = {
    origin: `http://127.0.0.1:${port}`,
    folder,
    async stop() {
      child.kill();
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };

  const deadline = Date.now() + MAX_START_MS;
  while (child.exitCode === null && child.signalCode === null && Date.now() < deadline) {
    const reply = await fetch(server.origin + readyPath).catch(() => undefined);
    if (reply?.ok) return server;
    await setTimeout(200);
  }
  await server.stop();
  throw new Error(`${program} did not start:\n${log}`);
}

async function freePort(): Promise<number> {
  const listener = createServer();
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), 'close');
  return port;
}
