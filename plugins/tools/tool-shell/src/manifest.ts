import { defineManifest, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', store: '^1', inbox: '^1', history: '^1', sandbox: '^1' },
  contributes: {
    agentRenames: { shell: {} },
    daemons: { 'lost-commands': {} },
    tools: {
      shell: {
        description: 'Run a bash command. A slow one moves to the background.',
        parameters: T.Object({
          command: T.String(),
          cwd: T.Optional(T.String()),
          write: T.Optional(T.Boolean({ description: 'It changes files outside the workspace' })),
          background: T.Optional(
            T.Boolean({ description: 'For servers and programs that take input; & does not last' }),
          ),
          timeout: T.Optional(T.Number({ description: 'Seconds', exclusiveMinimum: 0 })),
          host: T.Optional(T.Boolean({ description: 'Outside the sandbox, if the owner approves' })),
        }),
        core: true,
        ordered: true,
        emoji: '💻',
      },
      process: {
        description: 'List background commands, poll one for new output, write to its input, or kill it.',
        parameters: T.Object({
          action: T.Enum(['list', 'poll', 'write', 'kill'], { type: 'string' }),
          id: T.Optional(T.String()),
          input: T.Optional(
            T.String({ description: 'For write. End a line with \\n. Empty closes the input' }),
          ),
          wait: T.Optional(
            T.Number({ description: 'Seconds to wait for it to end', minimum: 0, maximum: 300 }),
          ),
        }),
        ordered: true,
        emoji: '⚙️',
      },
    },
  },
});
