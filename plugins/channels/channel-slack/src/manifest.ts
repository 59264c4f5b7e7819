import { defineManifest, secretName, T } from '@claw/core/manifest';
import { APP_MANIFEST } from './app.ts';

export default defineManifest({
  api: '^1.0.0',
  contributes: {
    channels: {
      slack: {
        description: 'A Slack app',
        guide: [
          '1. Open this link, pick your workspace, and create the app that it describes:',
          `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(APP_MANIFEST))}`,
          '2. Under Install App, install it. That gives the bot token (xoxb-).',
          '3. Under Basic Information, generate an app-level token (xapp-) with the scope connections:write.',
        ].join('\n'),
        sendsAlone: true,
        senderId: {
          pattern: String.raw`^[UW][A-Z\d]+$`,
          description: 'a member ID such as U024BE7LH, from Copy member ID in the profile',
        },
        settings: T.Object({
          tokenEnv: secretName('The secret that holds the bot token, xoxb-…', 'SLACK_BOT_TOKEN'),
          appTokenEnv: secretName('The secret that holds the app-level token, xapp-…', 'SLACK_APP_TOKEN'),
          apiRoot: T.String({
            description: 'The address of the Web API',
            default: 'https://slack.com/api',
            pattern: '^https?://',
          }),
        }),
      },
    },
  },
});
