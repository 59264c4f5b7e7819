import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Message, ModelRequest } from '@claw/core';
import { tempDir, testKernel } from '@claw/core/testing';

export const readTool = {
  name: 'read',
  description: 'Reads a file',
  parameters: { type: 'object', properties: { path: { type: 'string' }, limit: { type: 'integer' } } },
};

/** A built plugin's provider of this kind, pointed at a fake server. */
export async function connectTo(built, kind, server, { settings = {}, secrets = {}, model = 'test-model' }) {
  const { kernel } = testKernel([built], { secrets });
  const client = (await kernel.load('providers', kind))(kind, { baseUrl: server.url, ...settings });
  const streamed: string[] = [];

  const ask = (messages: Message[] = [user('hi')], more: Partial<ModelRequest> = {}) =>
    client.complete(model, {
      system: 'Be brief.',
      messages,
      tools: [readTool],
      signal: new AbortController().signal,
      onText: (delta) => streamed.push(delta),
      ...more,
    });
  return { server, client, ask, streamed };
}

export function user(text: string, more = {}): Message {
  return { role: 'user', text, ...more };
}

/** A question, the answer that made calls, and a result for each, as history would give them back. */
export function round(answer): Message[] {
  const results = answer.calls.map(({ id }) => ({ role: 'tool', callId: id, text: 'done' }));
  return [user('hi'), JSON.parse(JSON.stringify(answer)), ...results];
}

export function image(name: string, bytes = 16) {
  const path = join(tempDir(), name);
  writeFileSync(path, Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), Buffer.alloc(bytes)]));
  return { name, mime: 'image/png', path };
}
