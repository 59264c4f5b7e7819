import { testKernel, testLink } from '@claw/core/testing';
import { expect } from 'vitest';
import { fakeWeixin } from '../../../../test/fakes/weixin.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

export const plugin = bundledPlugin('channel-weixin');

/** The built plugin and a fake Weixin with one bot, not yet logged in. */
export async function setUp() {
  const weixin = await fakeWeixin();
  const secrets: Record<string, string> = {};
  const { kernel } = testKernel([plugin], { secrets });
  const channel = await kernel.load('channels', 'weixin');
  const link = testLink('weixin', { tokenEnv: 'TOKEN', ...weixin.settings });
  return { weixin, bot: weixin.bot(), secrets, channel, link };
}

export async function connected() {
  const parts = await setUp();
  const { bot, link } = parts;
  parts.secrets.TOKEN = bot.token;
  const connection = await parts.channel.connect(link);
  const to = { channel: 'weixin', chat: bot.user };
  const send = (content) => connection.send({ id: crypto.randomUUID(), to, text: '', ...content });

  /** Waits until every message is acknowledged, and returns those that were committed. */
  async function heard() {
    await expect.poll(() => bot.acknowledged).toBe(bot.messages.length);
    return link.committed;
  }
  return { ...parts, connection, to, send, heard };
}

/** The person has written, so the bot may answer. */
export async function chatting() {
  const parts = await connected();
  const first = parts.bot.say('Hello');
  await parts.heard();
  return { ...parts, first };
}
