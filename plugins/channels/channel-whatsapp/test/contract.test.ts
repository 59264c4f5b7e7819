import { channelContract } from '@claw/core/testing';
import { ANN, boom, FakeWhatsApp, TEAM } from './fake.ts';
import { linkedPlugin } from './support.ts';

channelContract(
  'whatsapp',
  () => {
    const whatsapp = new FakeWhatsApp();
    return {
      plugins: [linkedPlugin(whatsapp)],
      settings: { number: 'dedicated' },
      redelivers: true,
      say: (text) => whatsapp.say(text),
      texts: whatsapp.texts,
      sayInGroup(text, mentionBot) {
        const mention = { text: `@9001 ${text}`, contextInfo: { mentionedJid: ['9001@lid'] } };
        whatsapp.say(mentionBot ? { extendedTextMessage: mention } : text, { from: TEAM, participant: ANN });
      },
      sayFile: (fileName, bytes) =>
        whatsapp.say({ documentMessage: { fileName, ...whatsapp.upload(bytes) } }),
      files: () =>
        whatsapp.sent.map(({ message, bytes }) => ({ name: message.documentMessage.fileName, bytes })),
      refuseNextSend: () => (whatsapp.nextSend = boom('rate-overlimit')),
      loseNextAnswer: () => (whatsapp.nextSend = 'lose'),
    };
  },
  { lacks: ['press'] },
);
