import {
  declarationsFor,
  flag,
  flags,
  jsonOption,
  registryOption,
  type Verb,
} from '@claw/registry/client/declarations';
import { authoringCommands } from '../authoring/declarations.ts';
import type { HostCommands } from './command.ts';
import { registryCommands } from './registry-commands.ts';

const port = {
  type: 'integer',
  minimum: 0,
  maximum: 65_535,
  description: 'the HTTP port, in place of gateway.port',
};

const installerCommands = Object.fromEntries(
  Object.entries(declarationsFor('plugin')).map(([name, declaration]) => {
    const verb = name.split(' ')[1] as Verb;
    return [name, { ...declaration, load: async () => (await import('./plugin-install.ts')).command(verb) }];
  }),
);

/** The commands that work with no plugin at all. */
export const hostCommands: HostCommands = {
  'gateway start': {
    description: 'Start the gateway, which keeps your channels connected',
    options: flags({ foreground: flag('stay attached and log to stderr'), port }),
    example: 'claw gateway start',
    load: async () => (await import('./gateway.ts')).start,
  },
  'gateway stop': {
    description: 'Let running turns finish, then stop the gateway',
    example: 'claw gateway stop',
    load: async () => (await import('./gateway.ts')).stop,
  },
  'gateway restart': {
    description: 'Stop the gateway and start it again',
    options: flags({ port }),
    example: 'claw gateway restart',
    load: async () => (await import('./gateway.ts')).restart,
  },
  'gateway status': {
    description: 'Show the gateway and its channels; exit with 3 if it is not running',
    options: flags({ json: jsonOption }),
    example: 'claw gateway status --json',
    load: async () => (await import('./gateway.ts')).status,
  },
  'gateway logs': {
    description: 'Print the end of the log',
    options: flags({
      lines: { type: 'integer', minimum: 1, default: 50, description: 'how many lines' },
      follow: flag('keep printing new lines'),
      level: {
        enum: ['info', 'warn', 'error'],
        default: 'info',
        description: 'info, warn or error: the least to show',
      },
      plugin: { type: 'string', description: "only this plugin's lines" },
      json: flag('print a JSON object for each line'),
    }),
    example: 'claw gateway logs --follow',
    load: async () => (await import('./logs.ts')).logs,
  },
  'gateway install': {
    description: 'Keep the gateway running, as a systemd or launchd service of yours',
    example: 'claw gateway install',
    load: async () => (await import('./gateway-service.ts')).install,
  },
  'gateway uninstall': {
    description: 'Stop the gateway and remove its service',
    example: 'claw gateway uninstall',
    load: async () => (await import('./gateway-service.ts')).uninstall,
  },

  backup: {
    description: 'Write the home to one file, even while the gateway runs',
    arguments: '<file>',
    options: flags({ secrets: flag('include keys, tokens and sign-ins') }),
    example: 'claw backup ~/claw-backup.tgz',
    load: async () => (await import('./backup.ts')).backup,
  },
  restore: {
    description: 'Return the home to a backup, keeping what that replaces',
    arguments: '<file>',
    example: 'claw restore ~/claw-backup.tgz',
    load: async () => (await import('./backup.ts')).restore,
  },
  repair: {
    description: 'Recover a database that is missing, damaged or older than it should be',
    options: flags({
      check: flag('only look, and exit with 1 if there is a fault'),
      json: flag('with --check, print JSON'),
      fresh: flag('set the database aside, and start with an empty one'),
    }),
    example: 'claw repair',
    load: async () => (await import('./database.ts')).repair,
  },
  snapshot: {
    description: 'Check the database and take a snapshot of it now, as claw does by itself',
    example: 'claw snapshot',
    load: async () => (await import('./database.ts')).snapshot,
  },
  update: {
    description: 'Update claw from where it came, or from a git URL or a tarball',
    arguments: '[source]',
    options: flags({
      dryRun: flag('build and check the new version, and change nothing'),
      rollback: flag('go back to the version before the last update'),
    }),
    example: 'claw update',
    load: async () => (await import('./update.ts')).update,
  },
  completion: {
    description: 'Print the script that completes claw commands in bash, zsh or fish',
    arguments: '<shell>',
    example: `echo 'eval "$(claw completion bash)"' >> ~/.bashrc`,
    load: async () => (await import('./completion.ts')).completion,
  },

  ...installerCommands,
  'plugin search': {
    description: 'Search the plugins that come with claw, and your registry',
    arguments: '[query...]',
    options: flags({
      registry: registryOption,
      limit: { type: 'integer', minimum: 1, default: 20, description: 'how many results' },
      json: jsonOption,
    }),
    example: 'claw plugin search discord',
    load: async () => (await import('./plugin-find.ts')).search,
  },
  'plugin info': {
    description: 'Show a plugin that is here, or one that could be installed',
    arguments: '<name>',
    options: flags({ registry: registryOption, json: jsonOption }),
    example: 'claw plugin info channel-telegram',
    load: async () => (await import('./plugin-find.ts')).info,
  },
  'plugin list': {
    description: 'List the plugins, and why any of them is disabled',
    options: flags({ json: jsonOption }),
    example: 'claw plugin list',
    load: async () => (await import('./plugin.ts')).list,
  },
  'plugin enable': {
    description: 'Turn a plugin on',
    arguments: '<id>',
    example: 'claw plugin enable tool-shell',
    load: async () => (await import('./plugin.ts')).enable,
  },
  'plugin disable': {
    description: 'Turn a plugin off',
    arguments: '<id>',
    example: 'claw plugin disable tool-shell',
    load: async () => (await import('./plugin.ts')).disable,
  },

  ...registryCommands,
  ...authoringCommands,

  'config get': {
    description: 'Print one setting, or all that are set',
    arguments: '[key]',
    options: flags({ json: jsonOption }),
    example: 'claw config get model',
    load: async () => (await import('./config.ts')).get,
  },
  'config set': {
    description: 'Check and change a setting, keeping the comments in the file',
    arguments: '<key> <value>',
    example: 'claw config set agents.work.timeoutSeconds 600',
    load: async () => (await import('./config.ts')).set,
  },
  'config unset': {
    description: 'Return a setting to its default',
    arguments: '<key>',
    example: 'claw config unset errorMessage',
    load: async () => (await import('./config.ts')).unset,
  },
  'config check': {
    description: 'List what is wrong with the config file',
    example: 'claw config check',
    load: async () => (await import('./config.ts')).check,
  },
  'config path': {
    description: 'Print the path of the config file',
    example: 'vi "$(claw config path)"',
    load: async () => (await import('./config.ts')).path,
  },

  'secret set': {
    description: 'Store a secret, typed unseen or read from stdin',
    arguments: '<name>',
    example: 'claw secret set OPENAI_API_KEY',
    load: async () => (await import('./secret.ts')).set,
  },
  'secret list': {
    description: 'List the names of the stored secrets',
    options: flags({ json: jsonOption }),
    example: 'claw secret list',
    load: async () => (await import('./secret.ts')).list,
  },
  'secret remove': {
    description: 'Remove a stored secret',
    arguments: '<name>',
    example: 'claw secret remove OPENAI_API_KEY',
    load: async () => (await import('./secret.ts')).remove,
  },
};
