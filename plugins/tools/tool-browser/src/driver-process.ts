import { fork } from 'node:child_process';
import { join } from 'node:path';
import { type BirpcReturn, createBirpc } from 'birpc';
import type { Driver, Supervisor } from './protocol.ts';

/** Claw's own environment holds keys, so the browser gets only what it needs to find its fonts and screen. */
const INHERITED = /^(PATH|HOME|USER|TZ|TMPDIR|LANG|LANGUAGE|LC_\w+|(WAYLAND_)?DISPLAY|XAUTHORITY|XDG_\w+)$/;
const CLOSING_MS = 10_000;

export interface DriverProcess {
  driver: BirpcReturn<Driver, Supervisor>;
  /** Resolves once the process has gone, for whatever reason. */
  ended: Promise<void>;
  close(): Promise<void>;
}

/** Starts a driver. Playwright's memory goes with it, and it closes its browser when claw goes away. */
export function startDriver(packageDir: string, supervisor: Supervisor): DriverProcess {
  const child = fork(join(packageDir, 'driver/main.js'), {
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const driver = createBirpc<Driver, Supervisor>(supervisor, {
    // A message that cannot be sent is answered by the end of the process.
    post: (message: object) => child.send(message, () => undefined),
    on: (listener) => child.on('message', listener),
    timeout: -1,
  });
  const ended = new Promise<void>((resolve) =>
    child.once('exit', () => resolve()).on('error', () => resolve()),
  );
  void ended.then(() => driver.$close(new Error('The browser has closed. Open the page again.')));

  async function close(): Promise<void> {
    if (child.connected) child.disconnect();
    const timer = setTimeout(() => child.kill('SIGKILL'), CLOSING_MS);
    await ended;
    clearTimeout(timer);
  }
  return { driver, ended, close };
}
