#!/usr/bin/env node
// A strict `imsg rpc`. Beside the database, FILE.rows has one message on each line, and FILE.fault spoils one call.
import { randomUUID } from 'node:crypto';
import { appendFileSync, copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';

const [command, flag, db, ...rest] = process.argv.slice(2);
if (command !== 'rpc' || flag !== '--db' || rest.length > 0) process.exit(64);

const write = (frame) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...frame })}\n`);
const refusal = (code, data) => Object.assign(new Error(data), { code });
const lines = () => readFileSync(`${db}.rows`, 'utf8').split('\n').slice(0, -1);
const rows = () => lines().map((line, index) => ({ ...JSON.parse(line), id: index + 1 }));
const insert = (row) => appendFileSync(`${db}.rows`, `${JSON.stringify(row)}\n`);

function fault(method) {
  const planned = existsSync(`${db}.fault`) && JSON.parse(readFileSync(`${db}.fault`, 'utf8'));
  if (planned?.method !== method) return undefined;
  rmSync(`${db}.fault`);
  return planned;
}

function shown(row, { attachments, convert_attachments }) {
  const convert = (file) => ({ ...file, converted_path: convert_attachments && `${file.original_path}.m4a` });
  return { ...row, attachments: attachments ? (row.attachments ?? []).map(convert) : [] };
}

function send({ chat_guid, text = '', file }) {
  if (!chat_guid) throw refusal(-32602, 'to is required for direct sends');
  if (!text && !file) throw refusal(-32602, 'text or file is required');
  if (file && !existsSync(file)) throw refusal(-32603, `AppleScript failed: Attachment not found at ${file}`);
  const chat = rows().find((row) => row.chat_guid === chat_guid);
  if (!chat)
    throw refusal(-32603, `AppleScript failed: Messages got an error: Can’t get chat id "${chat_guid}".`);

  const guid = randomUUID();
  if (file) copyFileSync(file, `${db}.${guid}`);
  const attachments = file ? [{ transfer_name: basename(file), original_path: `${db}.${guid}` }] : [];
  const row = { ...chat, guid, text: text || '\uFFFC', attachments, created_at: new Date().toISOString() };
  insert({ ...row, is_from_me: true });
  if (chat.sender === chat.destination_caller_id) insert({ ...row, guid: randomUUID(), is_from_me: false });
  return { ok: true, guid };
}

function subscribe(params) {
  let cursor = params.since_rowid || rows().length;
  setInterval(() => {
    const planned = fault('watch');
    if (planned?.exit) process.exit(1);
    if (planned)
      return write({ method: 'error', params: { subscription: 1, error: { message: planned.data } } });
    for (const row of rows().filter(({ id }) => id > cursor)) {
      write({ method: 'message', params: { subscription: 1, message: shown(row, params) } });
      cursor = row.id;
    }
  }, 15);
  return { subscription: 1 };
}

function history({ chat_id, limit = 50, start = '', end = '9', ...params }) {
  if (!Number.isInteger(chat_id)) throw refusal(-32602, 'chat_id is required');
  const found = rows().filter(
    (row) => row.chat_id === chat_id && row.created_at >= start && row.created_at < end,
  );
  return {
    messages: found
      .slice(-limit)
      .toReversed()
      .map((row) => shown(row, params)),
  };
}

const methods = {
  'chats.list': [
    ['limit'],
    () => ({
      chats: rows()
        .slice(-1)
        .map(({ chat_id }) => ({ id: chat_id })),
    }),
  ],
  'messages.history': [['chat_id', 'limit', 'start', 'end', 'attachments', 'convert_attachments'], history],
  'watch.subscribe': [['since_rowid', 'attachments'], subscribe],
  send: [['chat_guid', 'text', 'file', 'transport'], send],
};

for await (const line of createInterface(process.stdin)) {
  const { jsonrpc, id, method, params } = JSON.parse(line);
  try {
    if (jsonrpc !== '2.0') throw refusal(-32600, 'jsonrpc must be 2.0');
    if (!existsSync(db))
      throw refusal(-32603, `The Messages database at ${db} requires Full Disk Access permission.`);
    if (!methods[method]) throw refusal(-32601, method);
    const [known, run] = methods[method];
    if (Object.keys(params).some((key) => !known.includes(key))) throw refusal(-32602, 'unknown parameter');
    const planned = fault(method);
    if (planned?.data) throw refusal(planned.code ?? -32603, planned.data);
    const result = run(params);
    if (planned?.exit) break;
    write({ id, result });
  } catch ({ code, message }) {
    write({ id, error: { code, message: 'Error', data: message } });
  }
}
process.exit(0);
