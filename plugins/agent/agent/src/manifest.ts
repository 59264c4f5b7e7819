import { defineManifest, perAgent, T, turnSettings } from '@claw/core/manifest';
import { LEVELS } from './choices.ts';

export default defineManifest({
  api: '^1.0.0',
  provides: { modelChoices: '1.0.0' },
  requires: { host: '^1', store: '^1', history: '^1', policy: '^1', models: '^1', inbox: '^1' },
  optional: { compaction: '^2' },
  config: T.Object(
    perAgent({
      ...turnSettings,
      thinking: T.Optional(
        T.Enum(LEVELS, { description: "How hard the model reasons. The default is the model's own" }),
      ),
    }),
  ),
  contributes: {
    agentRenames: { agent: {} },
    engines: { agent: {} },
    tools: {
      tools: {
        description: 'Look up further tools by name or purpose. The matches become callable.',
        parameters: T.Object({ query: T.String() }),
        core: true,
        readOnly: true,
        delegable: false,
        trusted: true,
        shared: true,
        emoji: '🧰',
      },
    },
    commands: {
      model: {
        description: 'Show or change the model of this conversation',
        usage: '[PROVIDER/ID | default]',
        queued: true,
        scriptable: true,
      },
      think: {
        description: 'Show or change how hard the model reasons in this conversation',
        usage: `[${LEVELS.join(' | ')} | default]`,
        queued: true,
        scriptable: true,
      },
      btw: {
        description: 'Ask a side question now, and leave no trace in the conversation',
        usage: 'QUESTION',
      },
      compact: { description: 'Replace all but the last turn with a summary', who: 'anyone', queued: true },
      context: { description: 'Show where the tokens of this context go', who: 'anyone' },
      usage: { description: 'Show the tokens used by the last turn and this context', who: 'anyone' },
    },
  },
});
