import { defineManifest, json, T } from '@claw/core/manifest';

const conversation = T.Optional(T.String({ description: 'only this conversation, such as main/owner' }));
const limit = (fallback: number): T.TInteger =>
  T.Integer({ description: 'how many messages', minimum: 1, default: fallback });
const context = T.Optional(
  T.Integer({ description: 'only this context, as `claw history list` numbers them', minimum: 1 }),
);

export default defineManifest({
  api: '^1.0.0',
  provides: { history: '1.0.0' },
  requires: { host: '^1', store: '^1' },
  config: T.Object({
    keptFilesMiB: T.Number({
      description:
        'Past this, the oldest attachments and long tool outputs are removed. Guests cannot push out yours',
      exclusiveMinimum: 0,
      default: 2048,
    }),
  }),
  contributes: {
    agentRenames: { history: {} },
    panels: { history: { title: 'History', order: 10, search: 'Search every conversation' } },
    cli: {
      'history list': {
        description: 'List the conversations and their contexts',
        options: T.Object({ conversation, json }),
        example: 'claw history list',
      },
      'history show': {
        description: "Print a conversation's latest messages; the default is main/owner",
        arguments: '[conversation]',
        options: T.Object({ context, limit: limit(20), json }),
        example: 'claw history show main/owner --context 2',
      },
      'history search': {
        description: 'Find the messages that hold every word, newest first',
        arguments: '<words...>',
        options: T.Object({ conversation, limit: limit(20), json }),
        example: 'claw history search flight lisbon',
      },
      'history export': {
        description: 'Print a whole conversation; the default is main/owner',
        arguments: '[conversation]',
        options: T.Object({
          context,
          format: T.Enum(['jsonl', 'markdown'], {
            type: 'string',
            description: 'jsonl or markdown',
            default: 'jsonl',
          }),
        }),
        example: 'claw history export --format markdown > chat.md',
      },
    },
  },
});
