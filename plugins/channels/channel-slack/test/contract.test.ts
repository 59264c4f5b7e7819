import { channelContract } from '@claw/core/testing';
import { fakeSlack } from '../../../../test/fakes/slack.ts';
import { plugin } from './support.ts';

channelContract('slack', async () => {
  const slack = await fakeSlack();
  return {
    plugins: [plugin],
    settings: { apiRoot: slack.url },
    secrets: slack.secrets,
    redelivers: true,
    say: (text) => slack.say(text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')),
    texts: () => slack.texts(),
    sayInGroup: (text, mentionBot) => slack.say(mentionBot ? `<@UBOT> ${text}` : text, { channel: 'CTEAM' }),
    sayFile: (name, bytes) => slack.share(name, bytes),
    files: () => slack.sent().map(({ file }) => file),
    press: (label) => slack.press(slack.sent().at(-1), label),
    refuseNextSend: () => slack.failNext('chat.postMessage', 429),
    loseNextAnswer: () => slack.failNext('chat.postMessage', 'lose'),
  };
});
