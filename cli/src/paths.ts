import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { resolveLinks } from '@claw/core/lib';

export interface Paths {
  home: string;
  config: string;
  secrets: string;
  agents: string;
  plugins: string;
  state: string;
  log: string;
}

export function pathsFor(configFile?: string): Paths {
  const home = resolveLinks(resolve(process.env.CLAW_HOME || join(homedir(), '.claw')));
  return {
    home,
    config: resolve(configFile ?? join(home, 'config.yaml')),
    secrets: join(home, 'secrets.env'),
    agents: join(home, 'agents'),
    plugins: join(home, 'plugins'),
    state: join(home, 'state'),
    log: join(home, 'state/claw.log'),
  };
}

/** What `claw` is given to be the gateway of this profile, once `CLAW_HOME` is set. */
export function gatewayArguments(paths: Paths): string[] {
  return ['gateway', 'start', '--foreground', ...configArguments(paths)];
}

export function configArguments({ config }: Paths): string[] {
  return existsSync(config) ? ['--config', config] : [];
}
