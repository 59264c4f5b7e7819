import { defineManifest, T } from '@claw/core/manifest';

const name = T.String({ description: 'the agent' });

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', config: '^1', store: '^1' },
  contributes: {
    checks: { 'agent-renames': {} },
    // Only a command at a terminal has the plugins restarted afterwards.
    operations: {
      'agent rename': {
        description: 'Give an agent another name. Its memory, history, grants, jobs and settings go with it',
        input: T.Object({ name, newName: T.String({ description: 'its new name' }) }),
        positional: ['name', 'newName'],
        example: 'claw agent rename shopping pantry',
        who: 'terminal',
      },
      'agent remove': {
        description: 'Put an agent aside and pause its jobs. Nothing is deleted, and it can be brought back',
        input: T.Object({ name }),
        positional: ['name'],
        example: 'claw agent remove shopping',
        who: 'terminal',
      },
    },
  },
});
