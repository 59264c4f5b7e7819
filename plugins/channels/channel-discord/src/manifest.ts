import { defineManifest, secretName, T } from '@claw/core/manifest';

export default defineManifest({
  api: '^1.0.0',
  contributes: {
    channels: {
      discord: {
        description: 'A Discord bot',
        guide: [
          '1. At https://discord.com/developers/applications, choose New Application.',
          '2. Under Bot, choose Reset Token and copy the token.',
          '3. There too, turn on Message Content Intent, so that the bot can follow the talk in a server.',
          '4. Under OAuth2, make a URL with the scopes bot and applications.commands, and the permissions',
          '   View Channels, Send Messages, Send Messages in Threads, Attach Files and Read Message History.',
          '5. Open that URL and add the bot to a server of yours. Its members can then send it a DM.',
        ].join('\n'),
        sendsAlone: true,
        senderId: {
          pattern: '^\\d{17,20}$',
          description: 'a number of 17 to 20 digits, from Copy User ID in Developer Mode',
        },
        settings: T.Object({
          tokenEnv: secretName('The secret that holds the bot token', 'DISCORD_BOT_TOKEN'),
          apiRoot: T.String({
            description: "The address of Discord's API",
            default: 'https://discord.com/api',
            pattern: '^https?://',
          }),
        }),
      },
    },
  },
});
