import { homedir } from 'node:os';
import { join } from 'node:path';
import { build } from 'plist';
import { runTool } from '../run-tool.ts';
import type { ServiceManager } from './manager.ts';

export function launchd(name: string): ServiceManager {
  const label = `local.${name}`;
  const file = join(homedir(), 'Library/LaunchAgents', `${label}.plist`);
  const domain = `gui/${process.getuid!()}`;
  const target = `${domain}/${label}`;
  const launchctl = (...args: string[]): Promise<string> => runTool('launchctl', args);
  const describe = (): Promise<string> => launchctl('print', target).catch(() => '');
  const unload = async (): Promise<unknown> => (await describe()) && launchctl('bootout', target);
  return {
    file,
    render: ({ argv, cwd, env }) =>
      build({
        Label: label,
        ProgramArguments: argv,
        WorkingDirectory: cwd,
        EnvironmentVariables: env,
        RunAtLoad: true,
        KeepAlive: { SuccessfulExit: false },
        ExitTimeOut: 45,
      }),
    async enable() {
      await unload();
      await launchctl('enable', target);
      return ['It runs while you are logged in. For a Mac that stands alone, turn on automatic login.'];
    },
    async start() {
      if (!(await describe())) await launchctl('bootstrap', domain, file);
      await launchctl('kickstart', target);
    },
    stop: unload,
    isRunning: async () => /^\s*pid = \d+/m.test(await describe()),
    disable: unload,
  };
}
