import { defineManifest, flag, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', chat: '^1', history: '^1', inbox: '^1', outbox: '^1' },
  // Commands work from an editor while the policy is broken.
  optional: { policy: '^1' },
  config: T.Object({
    acp: T.Object(
      {
        socket: T.Boolean({ description: 'The gateway takes input on a private ACP socket', default: true }),
      },
      { default: {} },
    ),
  }),
  contributes: {
    channels: { acp: { description: 'An editor, through `claw acp`', local: true, showsQuestions: true } },
    daemons: { acp: {} },
    methods: {
      'acp.open': { repeatable: true },
      'acp.prompt': { repeatable: true },
      'acp.cancel': { repeatable: true },
    },
  },
  terminal: {
    requires: { host: '^1' },
    contributes: {
      cli: {
        acp: {
          description: 'Be an agent for an editor, speaking the Agent Client Protocol on stdio',
          options: T.Object({
            agent: T.String({ description: 'the agent to talk to', default: 'main' }),
            socketPath: flag("only print the path of the gateway's ACP socket"),
          }),
          example: 'acpx --agent "claw acp" exec "What does this project do?"',
        },
      },
    },
  },
});
