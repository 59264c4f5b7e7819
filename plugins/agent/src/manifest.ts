import { defineManifest, perAgent, T } from '@claw/core/manifest';
import { LEVELS } from './thinking.ts';

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', store: '^1', history: '^1', policy: '^1', models: '^1' },
  optional: { compaction: '^1', inbox: '^1' },
  config: T.Object(
    perAgent({
      timeZone: T.Optional(
        T.String({
          description: "An IANA zone such as Europe/Paris. The default is the machine's",
          format: 'time-zone',
        }),
      ),
      thinking: T.Optional(
        T.Enum(LEVELS, { description: "How hard the model reasons. The default is the model's own" }),
      ),
      resetIdleMinutes: T.Optional(
        T.Number({
          description: 'Start a fresh context after this long without a message',
          exclusiveMinimum: 0,
        }),
      ),
      resetDailyAt: T.Optional(
        T.String({
          description: 'Start a fresh context each day at this time, as HH:MM',
          pattern: '^([01]?\\d|2[0-3]):[0-5]\\d$',
        }),
      ),
      timeoutSeconds: T.Number({
        description: 'The longest that one turn may run',
        exclusiveMinimum: 0,
        maximum: 604_800,
        default: 1800,
      }),
      errorMessage: T.String({
        description: 'What opens the reply when a turn fails',
        default: 'Something went wrong.',
      }),
      sessionIntro: T.Optional(T.String({ description: 'Text for the system prompt of every context' })),
      toolEmoji: T.Record(T.String(), T.String(), {
        description: 'Tool name to the emoji of its live line',
        default: {},
      }),
    }),
  ),
  contributes: {
    engines: { agent: {} },
    tools: {
      tools: {
        description: 'Look up further tools by name or purpose. The matches become callable.',
        parameters: T.Object({ query: T.String() }),
        core: true,
        readOnly: true,
        shared: true,
        emoji: '🧰',
      },
    },
    commands: {
      model: {
        description: 'Show or change the model of this conversation',
        usage: '[PROVIDER/ID | default]',
        queued: true,
      },
      think: {
        description: 'Show or change how hard the model reasons in this conversation',
        usage: `[${LEVELS.join(' | ')} | default]`,
        queued: true,
      },
      compact: { description: 'Replace all but the last turn with a summary', who: 'anyone', queued: true },
      context: { description: 'Show where the tokens of this context go', who: 'anyone' },
      usage: { description: 'Show the tokens used by the last turn and this context', who: 'anyone' },
    },
  },
});
