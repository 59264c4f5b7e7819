import { defineManifest, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', outbox: '^1', chat: '^1' },
  contributes: {
    tools: {
      message: {
        description:
          'Send a message now to your owner on one of your channels, such as Telegram, and get a receipt. ' +
          'It reaches nobody else. Your reply is delivered without it.',
        parameters: T.Object({
          channel: T.Optional(T.String({ description: 'It may be left out if you have only one' })),
          text: T.Optional(T.String({ description: 'Markdown' })),
          action: T.Optional(
            T.Enum(['send', 'channels'], {
              type: 'string',
              description: 'The default is send. channels lists yours',
            }),
          ),
        }),
        ordered: true,
        trusted: true,
        delegable: 'unless-confined',
        emoji: '✉️',
      },
    },
  },
});
