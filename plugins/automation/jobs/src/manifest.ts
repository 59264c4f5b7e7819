import { defineManifest, T } from '@claw/core/manifest';
import type { Script } from './contract.ts';

const text = T.String({ minLength: 1 });
const script = T.Unsafe<Script>(T.Object({ argv: T.Array(T.String(), { minItems: 1 }) }));

export default defineManifest({
  api: '^1.0.0',
  provides: { jobs: '1.0.0' },
  requires: { host: '^1', store: '^1', history: '^1', inbox: '^1', outbox: '^1', policy: '^1', chat: '^1' },
  // Jobs can be listed, changed and run by hand while either is turned off.
  optional: { scheduler: '^2', sandbox: '^1' },
  contributes: {
    daemons: { jobs: {} },
    checks: { jobs: {} },
    agentRenames: { jobs: {} },
    taskRunners: { job: {} },
    listeners: {
      'job-runs': { event: 'finished', origins: ['automatic', 'guest', 'external'] },
    },
    triggers: { clock: { description: 'Once, at an interval, or by a cron pattern' } },
    actions: {
      reminder: {
        description: 'Sends the text, with no model call',
        settings: T.Object({ text }),
        repeatable: true,
      },
      turn: {
        description: 'The agent does what the text says',
        settings: T.Object({
          text,
          context: T.Optional(
            T.Enum(['fresh', 'main'], { description: 'A fresh context, or the conversation itself' }),
          ),
          tail: T.Optional(
            T.Boolean({ description: 'A fresh context is shown the end of the conversation' }),
          ),
          background: T.Optional(T.String({ description: 'What the agent is told before the text' })),
        }),
        repeatable: true,
      },
      script: { description: 'Runs a script, and sends its alert', settings: T.Object({ script }) },
      watch: {
        description: 'Runs a script, and on its alert has the agent do what the text says',
        settings: T.Object({ script, text }),
        repeatable: true,
      },
    },
  },
});
