import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, statfsSync } from 'node:fs';
import { briefly, DISK_FULL, messageOf } from '@claw/core/lib';
import { CLAW_COMMAND } from '../install.ts';
import { gatewayArguments } from '../paths.ts';
import { GatewayService } from '../service/service.ts';
import type { CommandSession } from '../command-session.ts';
import { SHORT_SILENCE_MS } from './connection.ts';
import { runGateway } from './gateway.ts';
import { loadUsableConfig } from './good-config.ts';
import type { HomeStatus } from './home-server.ts';

/** Starts the gateway through the service manager if it is installed there, or else as a daemon, and says so. */
export async function startGateway(
  session: CommandSession,
  warn: (text: string) => void,
  port?: number,
): Promise<string> {
  const service = new GatewayService(session.profile.paths);
  const asService = port === undefined && service.isInstalled();
  const problem = await (asService ? service.start(session.client) : startDaemon(session, port));

  // Of two commands that start it at once, one daemon gives up, and both commands have what they wanted.
  const gateway = await session.client.readyGateway();
  if (!gateway) throw new Error(`The gateway did not start. ${problem}`);
  for (const fault of describeFaults(gateway)) warn(fault);
  if (statfsSync(session.profile.paths.home).bavail === 0) warn(DISK_FULL);
  return `The gateway is running, ${describeProcess(gateway)}.`;
}

/** A daemon tells the command that started it how its start went, then lets go of it. */
export async function runInForeground(session: CommandSession, port: number | undefined): Promise<void> {
  const { profile } = session;
  const config = loadUsableConfig(profile);
  if (!config.fault) session.checkConfig();

  const report = (message: { problem?: string }): Promise<unknown> =>
    new Promise((resolve) => (process.connected ? process.send!(message, resolve) : resolve(undefined)));
  try {
    await runGateway(config, { port, onReady: () => void report({}) });
  } catch (error) {
    await report({ problem: profile.secrets.redact(messageOf(error)) });
    throw error;
  }
}

/** Returns why it did not start, if it did not. */
async function startDaemon(
  { client, profile: { paths } }: CommandSession,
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

export function describeFaults({ configFault, broken }: HomeStatus): string[] {
  const disabled = broken.map(({ id, problem }) => `Plugin ${id} is disabled: ${problem}`);
  return configFault ? [`It runs on the last good config. ${configFault}`, ...disabled] : disabled;
}

export function describeProcess({ pid, url }: HomeStatus): string {
  return url ? `as process ${pid}, at ${url}` : `as process ${pid}`;
}
