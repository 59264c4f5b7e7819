// oxlint-disable-next-line import/no-unassigned-import -- tsyringe throws at import without it
import 'reflect-metadata/lite';
import { container, type DependencyContainer } from 'tsyringe';
import type { Secrets } from '../contracts/plugin.ts';
import { ownSecrets } from './secrets.ts';
import type { Plugin } from './types.ts';

export interface Sources {
  config: object;
  /** Every secret of the host. */
  secrets: Secrets;
  /** Returns a service that is running. */
  use(service: string): unknown;
  /** Starts the provider of a service, if there is one, and returns the service. */
  find(service: string, range: string): Promise<unknown>;
}

/**
 * Holds what one plugin's manifest declares and nothing else, under the names `config`, `secrets`,
 * `requires:SERVICE` and `optional:SERVICE`. A plugin's context reaches other plugins' services only through it.
 */
export function createPluginContainer(plugin: Plugin, sources: Sources): DependencyContainer {
  const own = container.createChildContainer();
  own.registerInstance('config', sources.config);
  own.registerInstance('secrets', ownSecrets(plugin, sources.config, sources.secrets));
  // Factories, because a provider may have stopped or started again since the last use.
  for (const service of Object.keys(plugin.manifest.requires))
    own.register(`requires:${service}`, { useFactory: () => sources.use(service) });
  for (const [service, range] of Object.entries(plugin.manifest.optional))
    own.register(`optional:${service}`, { useFactory: () => sources.find(service, range) });
  return own;
}

export function resolveService<Service>(
  own: DependencyContainer,
  field: 'requires' | 'optional',
  service: string,
): Service {
  const token = `${field}:${service}`;
  if (!own.isRegistered(token)) throw notDeclared(service, field);
  return own.resolve<Service>(token);
}

export function notDeclared(name: string, field: string): Error {
  const message = `"${name}" is not under "${field}" in the plugin's manifest`;
  return Object.assign(new Error(message), { code: 'NOT_DECLARED' });
}
