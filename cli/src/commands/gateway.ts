import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, statfsSync } from 'node:fs';
import type { CliRun } from '@claw/core';
import { briefly, DISK_FULL, messageOf } from '@claw/core/lib';
import { NoAnswer, SHORT_SILENCE_MS } from '../home/client.ts';
import { runGateway } from '../home/gateway.ts';
import { usable } from '../home/good-config.ts';
import type { HolderStatus } from '../home/holder.ts';
import { stopGateway, type Stopped } from '../home/stop.ts';
import { CLAW_COMMAND } from '../install.ts';
import { gatewayArguments } from '../paths.ts';
import { Service } from '../service/service.ts';
import type { Session } from '../session.ts';
import type { HostCommand } from './command.ts';

/** As init scripts report it. */
const NOT_RUNNING = 3;

export const start: HostCommand = async (run, session) => {
  const port = run.options.port as number | undefined;
  if (run.options.foreground) return runInForeground(session, port);

  session.checkConfig();
  const running = await session.client.readyGateway();
  if (running) return run.print(`The gateway is already running, ${where(running)}.`);
  await startGateway(run, session, port);
};

export const stop: HostCommand = async ({ print }, session) => {
  const stopped = await stopGateway(session);
  if (stopped?.killed) print(killed(stopped));
  else print(stopped ? 'The gateway has stopped.' : 'The gateway is not running.');
};

export const restart: HostCommand = async (run, session) => {
  // A gateway that could not start again is left running.
  session.checkConfig();
  const stopped = await stopGateway(session);
  if (stopped?.killed) run.print(killed(stopped));
  await startGateway(run, session, (run.options.port as number | undefined) ?? stopped?.portFlag);
};

export const status: HostCommand = async ({ options, print, warn, call, claw }, { client, kernel }) => {
  const holder = await client.status(SHORT_SILENCE_MS).catch((error: unknown) => {
    if (!(error instanceof NoAnswer) || !error.holder) throw error;
    if (!error.holder.isGateway) warn(error.message);
    return error.holder.isGateway ? error : undefined;
  });
  if (holder instanceof NoAnswer) {
    const frozen = { running: true, answering: false, ready: false, pid: holder.holder!.pid };
    print(options.json ? JSON.stringify(frozen, undefined, 2) : holder.message);
    return 1;
  }
  if (holder?.role !== 'gateway') {
    print(
      options.json
        ? '{ "running": false }'
        : 'The gateway is not running. Start it with `claw gateway start`.',
    );
    return NOT_RUNNING;
  }

  const hasChannels = kernel
    .list('methods')
    .some(({ name, problem }) => name === 'chat.channels' && !problem);
  if (options.json) {
    const channels = hasChannels ? await call('chat.channels') : [];
    return print(JSON.stringify({ running: true, answering: true, ...holder, channels }, undefined, 2));
  }
  print(`The gateway is running, ${where(holder)}, since ${new Date(holder.startedAt).toLocaleString()}.`);
  if (holder.configFault) print(onLastGood(holder));
  disabledIn(holder).forEach((line) => print(line));
  return hasChannels ? claw('channel', 'list') : 0;
};

/** A daemon tells the command that started it how its start went, then lets go of it. */
async function runInForeground(session: Session, port: number | undefined): Promise<void> {
  const { profile } = session;
  const reading = usable(profile);
  if (!reading.fault) session.checkConfig();

  const report = (message: { problem?: string }): Promise<unknown> =>
    new Promise((resolve) => (process.connected ? process.send!(message, resolve) : resolve(undefined)));
  try {
    await runGateway(reading, { port, onReady: () => void report({}) });
  } catch (error) {
    await report({ problem: profile.secrets.redact(messageOf(error)) });
    throw error;
  }
}

/** Starts it through the service manager if it is installed there, or else as a daemon. */
export async function startGateway({ print, warn }: CliRun, session: Session, port?: number): Promise<void> {
  const service = new Service(session.profile.paths);
  const asService = port === undefined && service.isInstalled();
  const problem = await (asService ? service.start(session.client) : startDaemon(session, port));

  // Of two commands that start it at once, one daemon gives up, and both commands have what they wanted.
  const gateway = await session.client.readyGateway();
  if (!gateway) throw new Error(`The gateway did not start. ${problem}`);
  print(`The gateway is running, ${where(gateway)}.`);
  if (gateway.configFault) warn(onLastGood(gateway));
  disabledIn(gateway).forEach((line) => warn(line));
  if (statfsSync(session.profile.paths.home).bavail === 0) warn(DISK_FULL);
}

/** Returns why it did not start, if it did not. */
async function startDaemon(
  { client, profile: { paths } }: Session,
  port?: number,
): Promise<string | undefined> {
  const { home } = paths;
  const args = [...gatewayArguments(paths), ...(port === undefined ? [] : ['--port', String(port)])];

  mkdirSync(home, { recursive: true, mode: 0o700 });
  const env = { ...process.env, CLAW_HOME: home };
  const daemon = fork(CLAW_COMMAND[1], args, {
    cwd: home,
    env,
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const ended = once(daemon, 'disconnect').then(() => [
    { problem: 'It ended early. See `claw gateway logs`.' },
  ]);
  const report = Promise.race([once(daemon, 'message'), ended]);
  // A daemon that freezes as it starts never reports, and asking for its status then throws.
  while (!(await briefly(SHORT_SILENCE_MS, () => report))) await client.status();
  const [{ problem }] = await report;
  return problem;
}

function killed({ pid }: Stopped): string {
  return `The gateway, process ${pid}, did not answer, so it was killed. Its work goes on at the next start.`;
}

function disabledIn({ broken }: HolderStatus): string[] {
  return broken.map(({ id, problem }) => `Plugin ${id} is disabled: ${problem}`);
}

function onLastGood({ configFault }: HolderStatus): string {
  return `It runs on the last good config. ${configFault}`;
}

function where({ pid, url }: HolderStatus): string {
  return url ? `as process ${pid}, at ${url}` : `as process ${pid}`;
}
