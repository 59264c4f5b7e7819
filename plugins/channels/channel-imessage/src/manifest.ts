import { defineManifest, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  contributes: {
    channels: {
      imessage: {
        description: 'The Messages app of this Mac',
        sendsAlone: true,
        strangers: 'ignore',
        guide: [
          '1. Sign in to Messages on this Mac, and run: brew install steipete/tap/imsg',
          '2. In System Settings > Privacy & Security, give Full Disk Access to the program that starts claw.',
          '3. At the first reply, macOS asks whether that program may control Messages. Allow it.',
          '4. Your id for --owner is the number or address that you write from, such as +14155550123.',
        ].join('\n'),
        senderId: {
          pattern: String.raw`^(\+\d+|[^\sA-Z@]+@[^\sA-Z@]+)$`,
          description: 'a number with its country code, such as +14155550123, or an address in lower case',
        },
        settings: T.Object({
          program: T.String({ description: 'The imsg program', default: 'imsg' }),
          db: T.Optional(T.String({ description: "Messages' database, if it is not in its usual place" })),
          mention: T.String({
            description: 'The word that calls the agent in a group',
            default: 'claw',
            minLength: 1,
          }),
        }),
      },
    },
  },
});
