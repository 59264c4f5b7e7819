import { defineManifest, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  // It brings over every key that OpenClaw had.
  secrets: ['*'],
  requires: { host: '^1' },
  // The command runs in the user's terminal, and only its method reaches these.
  optional: {
    store: '^1',
    history: '^1',
    chat: '^1',
    jobs: '^1',
    skills: '^1',
    memory: '^1',
  },
  contributes: {
    methods: { 'import.keeper': { repeatable: true } },
    checks: { openclaw: {} },
    cli: {
      'import openclaw': {
        description: "Bring over OpenClaw's agents, memory, skills, settings, jobs and history",
        arguments: '[dir]',
        options: T.Object({
          dryRun: T.Optional(T.Boolean({ description: 'show the plan, and import nothing' })),
          owner: T.Optional(
            T.Array(T.String(), {
              description: "your own account, as CHANNEL:ID; may be repeated (default: OpenClaw's owners)",
            }),
          ),
        }),
        example: 'claw import openclaw --dry-run',
        local: true,
      },
    },
  },
});
