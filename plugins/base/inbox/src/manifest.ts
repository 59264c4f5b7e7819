import { defineManifest, perAgent, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  provides: { inbox: '1.0.0' },
  requires: { host: '^1', store: '^1', history: '^1', outbox: '^1' },
  config: T.Object(
    perAgent({
      engine: T.String({
        description: "What runs the agent's turns: claw's own loop, or an engine that a plugin adds",
        default: 'agent',
      }),
    }),
  ),
  contributes: {
    agentRenames: { inbox: {} },
    checks: { engine: {} },
    panels: { receipts: { title: 'Receipts', order: 70 } },
    daemons: { inbox: {} },
    cli: {
      receipts: {
        description: 'Show whether each recent message was accepted, executed and delivered',
        options: T.Object({
          limit: T.Integer({ description: 'how many messages', minimum: 1, default: 20 }),
          json: T.Optional(T.Boolean({ description: 'print JSON, with each reply in full' })),
        }),
        example: 'claw receipts --limit 5',
      },
    },
  },
});
