import { inlinePlugin, testKernel, testLink } from '@claw/core/testing';
import { expect, onTestFinished } from 'vitest';
import { whatsappChannel } from '../src/channel.ts';
import manifest from '../src/manifest.ts';
import { ANN, FakeWhatsApp } from './fake.ts';

export const promptFor = (number, codes = []) => ({
  name: 'whatsapp',
  settings: { number },
  say() {},
  showQr: (code) => codes.push(code),
});

/** The plugin on the fake. It scans a code as it starts. */
export function linkedPlugin(whatsapp) {
  return inlinePlugin('channel-whatsapp', manifest, async (ctx) => {
    const channel = whatsappChannel(ctx, whatsapp);
    ctx.add('channels', 'whatsapp', channel);
    await channel.login(promptFor('personal'));
  });
}

export async function connected(number, server?) {
  const whatsapp = server ?? new FakeWhatsApp();
  const notices = [];
  const outbox = inlinePlugin('outbox', { api: '*', provides: { outbox: '1.0.0' } }, (ctx) =>
    ctx.provide('outbox', { post: (output) => notices.push(output) }),
  );
  const plugin = inlinePlugin('channel-whatsapp', manifest, (ctx) =>
    ctx.add('channels', 'whatsapp', whatsappChannel(ctx, whatsapp)),
  );
  const { kernel, home } = testKernel([plugin, outbox]);
  const channel = await kernel.load('channels', 'whatsapp');
  const codes = [];
  const login = await channel.login(promptFor(number, codes));
  const link = testLink('whatsapp', { number });
  async function connect() {
    const opened = await channel.connect(link);
    onTestFinished(() => opened.close());
    return opened;
  }
  const connection = await connect();
  await expect.poll(() => link.reports).toContain(undefined);
  const send = (text, chat = ANN, more = {}) =>
    connection.send({ id: crypto.randomUUID(), to: { channel: 'whatsapp', chat }, text, ...more });
  const heard = (...texts) => expect.poll(() => link.offered.map(({ text }) => text)).toEqual(texts);
  return { whatsapp, home, channel, login, codes, link, connection, connect, send, heard, notices };
}
