import { flag, flags, text } from '@claw/registry/client/declarations';
import type { HostCommands } from '../commands/command.ts';

const notSecret = { type: 'array', description: 'a file that only looks as if it held a secret' };
const packFlags = flags({
  out: text('the folder for the tarball (default: this one)'),
  registry: text('warn if this registry has the version already'),
  notSecret,
});
const publishFlags = {
  registry: text('the registry to publish to, in place of registry.url'),
  dryRun: flag('list the files and check them, and publish nothing'),
  notSecret,
};

export const authoringCommands: HostCommands = {
  'plugin new': {
    description: 'Make a working plugin to start from, with its test',
    arguments: '<dir>',
    options: flags({
      kind: {
        ...text('tool, channel, memory or scheduler'),
        enum: ['tool', 'channel', 'memory', 'scheduler'],
        default: 'tool',
      },
      registry: text('warn if this registry has the name already'),
    }),
    example: 'claw plugin new my-chat --kind channel',
    load: async () => (await import('./scaffold.ts')).create,
  },
  'plugin build': {
    description: "Build a plugin's source into its dist folder, and print that path",
    arguments: '[dir]',
    example: 'claw plugin build my-chat',
    load: async () => (await import('./commands.ts')).build,
  },
  'plugin pack': {
    description: "Build, check and sign a plugin, and print its tarball's path last",
    arguments: '[dir]',
    options: packFlags,
    example: 'claw plugin pack my-chat',
    load: async () => (await import('./commands.ts')).pack('plugin'),
  },
  'plugin publish': {
    description: 'Pack a plugin and publish it to a registry',
    arguments: '[dir]',
    options: flags(publishFlags),
    example: 'claw plugin publish my-chat --registry https://registry.example.com',
    load: async () => (await import('./commands.ts')).publish('plugin'),
  },
  'skill pack': {
    description: "Check and sign a skill, and print its tarball's path last",
    arguments: '[dir]',
    options: packFlags,
    example: 'claw skill pack my-skill',
    load: async () => (await import('./commands.ts')).pack('skill'),
  },
  'skill publish': {
    description: 'Pack a skill and publish it to a registry, a static index or ClawHub',
    arguments: '[dir]',
    options: flags({
      ...publishFlags,
      index: text('publish into this folder, for any web host to serve'),
      clawhub: flag('publish to ClawHub, or to --registry with its API'),
      acceptMit0: flag('agree that ClawHub releases the skill under MIT-0'),
      changelog: text('what changed, for ClawHub'),
    }),
    example: 'claw skill publish my-skill --registry https://registry.example.com',
    load: async () => (await import('./commands.ts')).publish('skill'),
  },
  'key show': {
    description: 'Print the public half of your signing key, which is made on first use',
    example: 'claw key show',
    load: async () => (await import('./keys.ts')).show,
  },
  'key new': {
    description: 'Print another secret signing key, such as for CI, and store nothing',
    example: 'claw key new | gh secret set CLAW_SIGNING_KEY',
    load: async () => (await import('./keys.ts')).create,
  },
};
