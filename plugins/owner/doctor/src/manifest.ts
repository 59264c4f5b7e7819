import { defineManifest, json, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1' },
  optional: { chat: '^1' },
  contributes: {
    methods: { 'doctor.checks': { repeatable: true } },
    panels: { health: { title: 'Health', order: 80 } },
    commands: { doctor: { description: 'Look for problems in the set-up', who: 'private' } },
    cli: {
      doctor: {
        description: 'Look for problems in the set-up; exit with 1 if there are any',
        options: T.Object({ json }),
        example: 'claw doctor',
      },
    },
  },
});
