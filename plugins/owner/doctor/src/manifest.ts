import { defineManifest, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1' },
  // The doctor must run in a home where the chat cannot.
  optional: { chat: '^1' },
  contributes: {
    panels: { health: { title: 'Health', order: 80 } },
    operations: {
      doctor: {
        description: 'Look for problems in the set-up',
        output: T.Array(T.Object({ problem: T.String(), fix: T.String() })),
        repeatable: true,
        menu: true,
        markdown: true,
      },
    },
  },
});
