import { testKernel, testLink } from '@claw/core/testing';
import { expect, onTestFinished } from 'vitest';
import { fakeTelegram } from '../../../../test/fakes/telegram.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

export const plugin = bundledPlugin('channel-telegram');

/** The built plugin, a fake Telegram and Ann, not yet connected. */
export async function setUp(commands?) {
  const telegram = await fakeTelegram();
  onTestFinished(() => telegram.close());
  const secrets = { TOKEN: telegram.token };
  const { kernel, logs } = testKernel([plugin], { secrets });
  const channel = await kernel.load('channels', 'telegram');
  const link = testLink('telegram', { tokenEnv: 'TOKEN', apiRoot: telegram.url }, commands);

  /** Waits until `count` messages are committed and Telegram holds no more, and returns them. */
  async function heard(count) {
    await expect.poll(() => [link.committed.length, telegram.updates.length]).toEqual([count, 0]);
    return link.committed;
  }
  return { telegram, ann: telegram.user('Ann'), secrets, logs, channel, link, heard };
}

export async function connected(commands?) {
  const parts = await setUp(commands);
  const connection = await parts.channel.connect(parts.link);
  await expect.poll(() => parts.link.reports).toContain(undefined);
  const to = (chat, thread?) => ({ channel: 'telegram', chat: String(chat.id), thread });
  const send = (chat, content, thread?) =>
    connection.send({ id: 'piece', to: to(chat, thread), text: '', ...content });
  return { ...parts, connection, to, send };
}
