// The settings and commands that skills and plugins share. Every `claw` command reads this, so it imports no code.
import type { CliDeclaration } from '@claw/core';
import type { Kind } from '../format/index.ts';

export const text = <const Extra extends object>(description: string, extra?: Extra) =>
  ({ type: 'string', description, ...extra }) as const;
export const flag = (description: string) => ({ type: 'boolean', description }) as const;
export const flags = (properties: object): object => ({ type: 'object', properties });
const url = { pattern: '^https?://' };

/** `registry` in config.yaml. */
export interface Settings {
  url?: string;
  scopes: Record<string, string>;
  clawhub: string;
  github: string;
  npm?: string;
}

export const settingsSchema = {
  type: 'object',
  default: {},
  properties: {
    url: text('The claw registry that names are looked up in', url),
    scopes: {
      type: 'object',
      description: 'The registry of each @scope. Its packages are looked up nowhere else',
      propertyNames: { pattern: '^@[a-z0-9][a-z0-9._-]*$' },
      additionalProperties: { type: 'string', ...url },
      default: {},
    },
    clawhub: text('Where ClawHub is', { ...url, default: 'https://clawhub.ai' }),
    github: text('The git host that owner/repo stands for', { default: 'https://github.com' }),
    npm: text("The npm registry, in place of the one in npm's own config", url),
  },
};

export interface Options {
  registry?: string;
  link?: boolean;
  dryRun?: boolean;
  diff?: boolean;
  acceptKey?: string;
  acceptUnsigned?: boolean;
  ignoreScan?: boolean;
  json?: boolean;
}

export type Verb = 'install' | 'update' | 'rollback' | 'remove' | 'outdated' | 'audit';

export const registryOption = text('the claw registry to use');
export const jsonOption = flag('print JSON');

export function declarationsFor<K extends Kind>(kind: K): Record<`${K} ${Verb}`, CliDeclaration> {
  const registry = registryOption;
  const name = kind === 'skill' ? 'weather' : 'claw-plugin-irc';
  const review = {
    registry,
    dryRun: flag('show what would be installed, and stop'),
    diff: flag('show the changed lines too'),
    acceptKey: text('accept this signing key in place of the pinned ones'),
    acceptUnsigned: flag('accept an unsigned version of a package that was signed'),
    ignoreScan: flag('go on although the scan blocks it'),
  };
  const others = kind === 'skill' ? 'ClawHub, a well-known index' : 'npm';
  const verbs: Record<Verb, Omit<CliDeclaration, 'example'> & { example?: string }> = {
    install: {
      description: `Install a ${kind} from a registry, ${others}, git, a tarball or a folder`,
      arguments: '<source>',
      options: flags({ ...review, link: flag('use a folder where it is, for development') }),
      example: `${name}@^1.2 --registry https://registry.example.com`,
    },
    update: {
      description: `Update one ${kind} or all, from where they came`,
      arguments: '[name]',
      options: flags(review),
      example: `${name} --diff`,
    },
    rollback: {
      description: `Go back to the version of a ${kind} that was installed before`,
      arguments: '<name>',
      options: flags({ registry }),
      example: name,
    },
    remove: {
      description: `Remove an installed ${kind}${kind === 'plugin' ? '; its settings and data stay' : ' and its grant'}`,
      arguments: '<name>',
      options: flags({ registry }),
      example: name,
    },
    outdated: {
      description: `List the installed ${kind}s that have a newer version`,
      options: flags({ registry, json: jsonOption }),
    },
    audit: {
      description: `Check the installed ${kind}s for changed files and revoked versions`,
      options: flags({ registry, json: jsonOption }),
    },
  };
  const entries = Object.entries(verbs).map(([verb, { example = '--json', ...declaration }]) => [
    `${kind} ${verb}`,
    { ...declaration, example: `claw ${kind} ${verb} ${example}`, local: true },
  ]);
  return Object.fromEntries(entries);
}
