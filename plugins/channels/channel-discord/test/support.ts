import { testKernel, testLink } from '@claw/core/testing';
import { expect, onTestFinished } from 'vitest';
import { fakeDiscord } from '../../../../test/fakes/discord.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

export const plugin = bundledPlugin('channel-discord');
export const CREATE = 'POST /channels/:id/messages';

/** The built plugin, a fake Discord and Ann, not yet connected. */
export async function setUp() {
  const discord = await fakeDiscord();
  const secrets = { TOKEN: discord.token as string };
  const channel = await testKernel([plugin], { secrets }).kernel.load('channels', 'discord');
  const link = testLink('discord', { tokenEnv: 'TOKEN', apiRoot: discord.url });

  async function connect() {
    link.reports.length = 0;
    const connection = await channel.connect(link);
    onTestFinished(() => connection.close());
    await expect.poll(() => link.reports, { interval: 5 }).toContain(undefined);
    return connection;
  }
  const heard = (...texts) => expect.poll(() => link.committed.map(({ text }) => text)).toEqual(texts);
  return { discord, ann: discord.user('Ann'), secrets, channel, link, connect, heard };
}

export async function connected() {
  const parts = await setUp();
  const connection = await parts.connect();
  const send = ({ id: chat }, text, more = {}) =>
    connection.send({ id: crypto.randomUUID(), to: { channel: 'discord', chat }, text, ...more });
  return { ...parts, connection, send };
}
