import { channelContract } from '@claw/core/testing';
import { expect } from 'vitest';
import { fakeDiscord } from '../../../../test/fakes/discord.ts';
import { CREATE, plugin } from './support.ts';

channelContract('discord', async () => {
  const discord = await fakeDiscord();
  const ann = discord.user('Ann');
  const room = discord.room(ann);
  const online = () => expect.poll(() => discord.gateway.session, { interval: 5 }).toBeDefined();
  return {
    plugins: [plugin],
    settings: { apiRoot: discord.url },
    secrets: { DISCORD_BOT_TOKEN: discord.token },
    redelivers: true,
    say: (text) => online().then(() => ann.say(text)),
    texts: () => ann.texts,
    sayInGroup: (text, mentionBot) => room.say(mentionBot ? `<@${discord.bot.id}> ${text}` : text),
    sayFile: (name, bytes) =>
      online().then(() => ann.say('', { attachments: [discord.attach({ name, bytes })] })),
    files: () =>
      ann.sent
        .flatMap(({ attachments }) => attachments)
        .map(({ id, filename }) => ({ name: filename, bytes: discord.files.get(id) })),
    press: (label) => ann.press(label),
    refuseNextSend: () => discord.failNext(CREATE, 30),
    loseNextAnswer: () => discord.failNext(CREATE, 'lose'),
  };
});
