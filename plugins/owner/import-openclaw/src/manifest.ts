import { defineManifest, flag, T, text } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  // It brings over every key that OpenClaw had.
  secrets: ['*'],
  requires: { host: '^1', store: '^1', history: '^1', chat: '^1', jobs: '^1' },
  optional: { skills: '^1', memory: '^1' },
  contributes: {
    methods: { 'import.home': { repeatable: true } },
    checks: { openclaw: {} },
  },
  // OpenClaw's home and keys are found through your own environment.
  terminal: {
    requires: { host: '^1', config: '^1', homeClient: '^1' },
    contributes: {
      operations: {
        'import openclaw': {
          description: "Bring over OpenClaw's agents, memory, skills, settings, jobs and history",
          input: T.Object({
            dir: text("OpenClaw's home (default: ~/.openclaw)"),
            dryRun: flag('show the plan, and import nothing'),
            owner: T.Optional(
              T.Array(T.String(), {
                description: "your own account, as CHANNEL:ID; may be repeated (default: OpenClaw's owners)",
              }),
            ),
          }),
          positional: ['dir'],
          example: 'claw import openclaw --dry-run',
        },
      },
    },
  },
});
