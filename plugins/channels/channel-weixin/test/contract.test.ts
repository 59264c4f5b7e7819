import { channelContract } from '@claw/core/testing';
import { fakeWeixin } from '../../../../test/fakes/weixin.ts';
import { plugin } from './support.ts';

channelContract(
  'weixin',
  async () => {
    const weixin = await fakeWeixin();
    const bot = weixin.bot();
    return {
      plugins: [plugin],
      settings: weixin.settings,
      secrets: { WEIXIN_BOT_TOKEN: bot.token },
      redelivers: true,
      say: (text) => bot.say(text),
      texts: () => bot.texts,
      sayFile: (file_name, bytes) =>
        bot.say([{ type: 4, file_item: { file_name, media: weixin.media(bytes) } }]),
      files: () => bot.sent.map(({ name, bytes }) => ({ name: name!, bytes: bytes! })),
      refuseNextSend: () => weixin.failNext('sendmessage', { ret: -2, errmsg: 'rate limited' }),
      loseNextAnswer: () => weixin.failNext('sendmessage', 'lose'),
    };
  },
  { lacks: ['sayInGroup', 'press'] },
);
