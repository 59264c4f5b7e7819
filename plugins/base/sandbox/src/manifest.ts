import { defineManifest, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  // It hands a command the secrets that the command was granted.
  secrets: ['*'],
  provides: { sandbox: '1.0.0' },
  requires: { host: '^1', policy: '^1', history: '^1', outbox: '^1' },
  config: T.Object({
    commandLimits: T.Object(
      {
        memoryMiB: T.Optional(
          T.Integer({
            description:
              "The memory of one command and all that it starts. The default is three quarters of the machine's",
            minimum: 16,
          }),
        ),
        processes: T.Integer({
          description: 'The processes and threads of one command',
          minimum: 16,
          default: 4096,
        }),
        fileMiB: T.Integer({
          description: 'The largest file that a command may write',
          minimum: 1,
          default: 65_536,
        }),
      },
      { default: {} },
    ),
  }),
  contributes: {
    sections: { sandbox: { order: 15 } },
    turnHooks: { project: {} },
    daemons: { 'left-by-commands': {} },
    changeGuards: { 'self-running': {} },
    writeRules: { 'self-running': {} },
    checks: { sandbox: {} },
  },
});
