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

const installerCommands = Object.fromEntries(
  Object.entries(declarationsFor('plugin')).map(([name, declaration]) => {
    const verb = name.split(' ')[1] as Verb;
    return [name, { ...declaration, load: async () => (await import('./plugin-install.ts')).command(verb) }];
  }),
);

/** The host's commands that are not operations, since they stream or hold a dialogue. They work with no plugin at all. */
export const hostCommands: HostCommands = {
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
  completion: {
    description: 'Print the script that completes claw commands in bash, zsh or fish',
    arguments: '<shell>',
    example: `echo 'eval "$(claw completion bash)"' >> ~/.bashrc`,
    load: async () => (await import('../completion.ts')).completion,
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

  ...registryCommands,
  ...authoringCommands,
};
