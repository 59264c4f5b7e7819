import { defineManifest, secretName, T } from '@claw/core/manifest';

const address = (description: string, url: string): T.TString =>
  T.String({ description, default: url, pattern: '^https?://' });

export default defineManifest({
  api: '^1.0.0',
  contributes: {
    channels: {
      weixin: {
        description: 'A Weixin (WeChat) bot',
        guide: [
          '1. Update Weixin on your phone, and open Discover > Scan.',
          '2. Scan the code below and confirm. The bot appears among your chats.',
        ].join('\n'),
        strangers: 'ignore',
        settings: T.Object({
          tokenEnv: secretName('The secret in which the login keeps its token', 'WEIXIN_BOT_TOKEN'),
          apiRoot: address('The address of the iLink server', 'https://ilinkai.weixin.qq.com'),
          cdnRoot: address('The address of the file server', 'https://novac2c.cdn.weixin.qq.com/c2c'),
        }),
      },
    },
  },
});
