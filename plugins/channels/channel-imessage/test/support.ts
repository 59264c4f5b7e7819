import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { tempDir, testKernel, testLink } from '@claw/core/testing';
import { expect, onTestFinished } from 'vitest';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

export const plugin = bundledPlugin('channel-imessage');
export const [ME, ANN] = ['me@example.com', '+14155550123'];
export const dm = (sender) => ({
  sender,
  chat_guid: `iMessage;-;${sender}`,
  chat_id: Buffer.from(sender).at(-1),
});
export const group = { chat_guid: 'iMessage;+;chat77', chat_id: 777, is_group: true };

/** The Messages app behind the fake imsg. */
export function fakeMessages() {
  const db = join(tempDir(), 'chat.db');
  writeFileSync(`${db}.rows`, '');
  const sqlite = new DatabaseSync(db, { timeout: 5000 });
  onTestFinished(() => sqlite.close());
  sqlite.exec('CREATE TABLE message (guid TEXT UNIQUE, service TEXT)');
  const rows = () =>
    readFileSync(`${db}.rows`, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const sent = () => rows().filter((row) => row.is_from_me);
  return {
    db,
    settings: { program: join(import.meta.dirname, 'fake-imsg.mjs'), db, mention: 'claw' },
    sent,
    texts: () => sent().map(({ text }) => text),
    say(text, { service = '', ...fields } = {}) {
      const row = { ...dm(ANN), guid: crypto.randomUUID(), is_group: false, is_from_me: false, text };
      if (service) sqlite.prepare('INSERT INTO message VALUES (?, ?)').run(row.guid, service);
      const stamp = { destination_caller_id: ME, created_at: new Date().toISOString() };
      appendFileSync(`${db}.rows`, `${JSON.stringify({ ...row, ...stamp, ...fields })}\n`);
    },
    spoil(method, fault) {
      writeFileSync(`${db}.next`, JSON.stringify({ method, ...fault }));
      renameSync(`${db}.next`, `${db}.fault`);
    },
  };
}

export async function connected(messages = fakeMessages()) {
  const channel = await testKernel([plugin]).kernel.load('channels', 'imessage');
  const link = testLink('imessage', messages.settings);
  async function connect() {
    const opened = await channel.connect(link);
    onTestFinished(() => opened.close());
    return opened;
  }
  const connection = await connect();
  const send = (text, { chat_guid: chat } = dm(ANN), more = {}) =>
    connection.send({ id: 'piece', to: { channel: 'imessage', chat }, text, ...more });
  const heard = (...texts) => expect.poll(() => link.offered.map(({ text }) => text)).toEqual(texts);
  return { messages, channel, link, connection, connect, send, heard };
}
