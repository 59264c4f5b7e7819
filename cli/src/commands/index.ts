import { flag } from '@claw/registry/client/declarations';
import type { HostCommands } from './command.ts';

/** The host's commands that are not operations, since they stream or hold a dialogue. They work with no plugin at all. */
export const hostCommands: HostCommands = {
  'gateway logs': {
    description: 'Print the end of the log',
    options: {
      type: 'object',
      properties: {
        lines: { type: 'integer', minimum: 1, default: 50, description: 'how many lines' },
        follow: flag('keep printing new lines'),
        level: {
          enum: ['info', 'warn', 'error'],
          default: 'info',
          description: 'info, warn or error: the least to show',
        },
        plugin: { type: 'string', description: "only this plugin's lines" },
        json: flag('print a JSON object for each line'),
      },
    },
    example: 'claw gateway logs --follow',
    load: async () => (await import('./logs.ts')).logs,
  },
  completion: {
    description: 'Print the script that completes claw commands in bash, zsh or fish',
    arguments: '<shell>',
    example: `echo 'eval "$(claw completion bash)"' >> ~/.bashrc`,
    load: async () => (await import('../completion.ts')).completion,
  },
};
