import type { OperationCaller, OperationHandler } from '@claw/core';
import { messageOf } from '@claw/core/lib';
import { NoAnswer, SHORT_SILENCE_MS } from '../home/connection.ts';
import { describeSilence } from '../home/lock-holder.ts';
import type { HomeStatus } from '../home/home-server.ts';
import { describeFaults, describeProcess, runInForeground, startGateway } from '../home/start.ts';
import { stopGateway, type Stopped } from '../home/stop.ts';
import { GatewayService } from '../service/service.ts';
import type { CommandSession } from '../command-session.ts';
import type { gatewayOperations, HandlersOf } from './declarations.ts';

/** As init scripts report it. */
const EXIT_NOT_RUNNING = 3;

/** A gateway that answers also has the data of each operation that is `inStatus`. */
export type GatewayStatus =
  | { running: false }
  | { running: true; answering: false; ready: false; pid: number }
  | ({ running: true; answering: true } & HomeStatus);

export default function operations(session: CommandSession): HandlersOf<typeof gatewayOperations> {
  return {
    async 'gateway start'({ foreground, port }, { warn }) {
      if (foreground) return runInForeground(session, port);
      session.checkConfig();
      const running = await session.client.readyGateway();
      if (running) return `The gateway is already running, ${describeProcess(running)}.`;
      return startGateway(session, warn, port);
    },
    async 'gateway stop'() {
      const stopped = await stopGateway(session);
      if (stopped?.killed) return describeKill(stopped);
      return stopped ? 'The gateway has stopped.' : 'The gateway is not running.';
    },
    async 'gateway restart'({ port }, { print, warn }) {
      // A gateway that could not start again is left running.
      session.checkConfig();
      const stopped = await stopGateway(session);
      if (stopped?.killed) print(describeKill(stopped));
      return startGateway(session, warn, port ?? stopped?.portFlag);
    },
    'gateway status': statusHandler(session),
    'gateway install': (_, caller) => installService(session, caller),
    async 'gateway uninstall'() {
      const service = new GatewayService(session.profile.paths);
      if (!service.isInstalled()) return 'The gateway is not installed as a service.';
      await stopGateway(session);
      await service.uninstall();
      return `The gateway has stopped, and ${service.file} is removed. Your data is untouched.`;
    },
  };
}

function statusHandler(session: CommandSession): OperationHandler<object, GatewayStatus> {
  /** The text of each operation that is `inStatus`. */
  const sections: string[] = [];
  return {
    async run(_, { warn }) {
      const status = await readStatus(session, warn);
      if (!status.running || !status.answering) return status;
      for (const { name, declaration, problem } of session.kernel.list('operations')) {
        if (!declaration.inStatus || problem) continue;
        const result = await session.operate(name, {}).catch((error: unknown) => warn(messageOf(error)));
        Object.assign(status, { [declaration.inStatus]: result?.data });
        if (result) sections.push(result.text);
      }
      return status;
    },
    show(status) {
      if (!status.running) return 'The gateway is not running. Start it with `claw gateway start`.';
      if (!status.answering)
        return describeSilence(session.profile.paths, { pid: status.pid, isGateway: true });
      const since = new Date(status.startedAt).toLocaleString();
      const headline = `The gateway is running, ${describeProcess(status)}, since ${since}.`;
      return [headline, ...describeFaults(status), ...sections].join('\n');
    },
    exitCode(status) {
      if (!status.running) return EXIT_NOT_RUNNING;
      return status.answering ? 0 : 1;
    },
  };
}

async function readStatus({ client }: CommandSession, warn: (text: string) => void): Promise<GatewayStatus> {
  try {
    const server = await client.status(SHORT_SILENCE_MS);
    return server?.role === 'gateway' ? { running: true, answering: true, ...server } : { running: false };
  } catch (error) {
    if (!(error instanceof NoAnswer) || !error.holder) throw error;
    if (error.holder.isGateway)
      return { running: true, answering: false, ready: false, pid: error.holder.pid };
    warn(error.message);
    return { running: false };
  }
}

async function installService(
  session: CommandSession,
  { confirm, print, warn }: OperationCaller,
): Promise<string> {
  session.checkConfig();
  const { paths, secrets, values } = session.profile;
  const unstored = secrets.onlyInEnvironment(values);
  if (unstored.length > 0) {
    await confirm(
      `A service cannot see this shell, so ${unstored.join(', ')} will be copied to ${paths.secrets}.`,
    );
    for (const name of unstored) secrets.set(name, process.env[name]);
  }

  const service = new GatewayService(paths);
  const notes = await service.install();
  print(`Installed ${service.file}, with this shell's PATH.`);
  await stopGateway(session);
  const started = await startGateway(session, warn);
  for (const note of notes) warn(note);
  return started;
}

function describeKill({ pid }: Stopped): string {
  return `The gateway, process ${pid}, did not answer, so it was killed. Its work goes on at the next start.`;
}
