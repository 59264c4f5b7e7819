import { statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Home } from '../../../../test/support/home.ts';
import { holdReply, toolResults } from '../../../../test/support/script.ts';
import { homeOnWire } from '../../../../test/support/wire.ts';
import { peerAt } from './support.ts';

const sessionId = 'agent:main';
const message = (messageId, more = {}) => ({
  sessionId,
  messageId,
  instruction: 'Note the build.',
  source: 'CI',
  ...more,
});

test('the socket takes external input durably and once, and keeps it apart from the owner', async () => {
  const { home, model, wire, owner } = await homeOnWire();
  home.write('agents/main/MEMORY.md', 'The door code is PRIVATE-4711.');
  const path = join(home.dir, 'state/acp.sock');
  const gateway = await home.gateway();
  expect(await owner.ask('My PRIVATE-plan is a surprise.')).toBe('ok');
  let peer = await peerAt(path);
  const receipt = async (messageId) =>
    (await peer.request('_claw/inbox_status', { sessionId, messageId })).messages[0];

  // What was acknowledged survives SIGKILL, and sending it again does nothing.
  const held = holdReply(model);
  const build = message('build/1', { evidence: [{ log: 'PAYLOAD' }] });
  expect(await peer.request('_claw/enqueue', build)).toMatchObject({ status: 'queued' });
  await held.reached;
  gateway.process.kill('SIGKILL');
  await gateway.done;
  model.script([['read', { path: 'MEMORY.md' }]], 'Noted.');
  await home.gateway();
  peer = await peerAt(path);
  expect(await peer.request('_claw/enqueue', build)).toMatchObject({ status: 'duplicate' });
  await expect.poll(() => receipt('build/1')).toMatchObject({ state: 'answered', response: 'Noted.' });
  await expect(peer.request('_claw/enqueue', message('build/1'))).rejects.toThrow('other content');
  expect(toolResults(model.requests.at(-1))[0]).toContain('There is no tool "read"');
  expect(JSON.stringify(model.requests.at(-1))).toMatch(/outside system.*PAYLOAD/);
  expect(JSON.stringify(model.requests.at(-1))).not.toContain('PRIVATE');

  // A prompt returns identifiers and no text. A cancel ends only the wait.
  await peer.request('session/load', { sessionId, cwd: '/', mcpServers: [] });
  model.script('Only in the receipt.');
  const { stopReason, _meta } = await peer.prompt(sessionId, '/new');
  expect([stopReason, peer.updates]).toEqual(['end_turn', []]);
  expect(await receipt(_meta.claw.messageId)).toMatchObject({ response: 'Only in the receipt.' });
  const slow = holdReply(model);
  const waiting = peer.prompt(sessionId, 'Take your time.');
  await slow.reached;
  await peer.cancel(sessionId);
  const cancelled = await waiting;
  expect(cancelled).toMatchObject({ stopReason: 'cancelled', _meta: { claw: { state: 'running' } } });
  slow.release('Finished anyway.');
  await expect.poll(() => receipt(cancelled._meta.claw.messageId)).toMatchObject({ state: 'answered' });

  model.script({ status: 403, error: 'Something is wrong at private.example' });
  const failed = await peer.prompt(sessionId, 'Fail.').catch((error) => error);
  expect(failed.data.state).toBe('failed');
  expect(JSON.stringify([failed.message, await receipt(failed.data.messageId)])).not.toContain(
    'private.example',
  );

  // Nothing reached a chat, the owner's receipts cannot be read, and their next turn is untouched.
  expect(wire.pieces).toHaveLength(1);
  expect((await peer.request('_claw/inbox_status', { sessionId })).messages).toHaveLength(4);
  expect(await receipt('wire/dm-olga/1')).toBeUndefined();
  model.script([['write', { path: 'USER.md', content: 'Likes tea.' }]], 'Saved.');
  expect(await owner.ask('I like tea.')).toBe('Saved.');
  expect(home.read('agents/main/USER.md')).toBe('Likes tea.');
  expect(JSON.stringify(model.requests.at(-1))).not.toContain('PAYLOAD');
  expect(await home.run('history', 'show', 'main/acp')).toContain('PAYLOAD');

  // The agent can choose to tell the owner.
  expect(model.requests[1].tools.map((tool) => tool.function.name)).toEqual(['message']);
  model.script([['message', { text: 'The build broke.' }]], 'Told.');
  await peer.prompt(sessionId, 'Tell the owner.');
  await expect.poll(owner.texts).toEqual(['ok', 'Saved.', 'The build broke.']);
});

test('in a home with a long path the socket is private, and refuses bad input by name', async () => {
  const home = new Home();
  home.env.CLAW_HOME = join(home.userHome, 'long-'.repeat(25));
  const gateway = home.start(['gateway', 'start', '--foreground', '--port', '0']);
  const path = await home.run('acp', '--socket-path');
  await expect.poll(() => gateway.stderr).toContain('Ready');
  expect(statSync(path).mode & 0o777).toBe(0o600);

  const peer = await peerAt(path);
  const enqueue = (more) => peer.request('_claw/enqueue', message('m', more));
  await expect(enqueue({ origin: 'owner', source: undefined })).rejects.toThrow(
    'source is missing; origin is not known',
  );
  await expect(enqueue({ sessionId: 'agent:nobody' })).rejects.toThrow('no such session');
  await expect(peer.request('session/new', { cwd: '/', mcpServers: [] })).rejects.toThrow(
    'makes no sessions',
  );
  await expect(peer.request('_claw/other', {})).rejects.toMatchObject({ code: -32_601 });
  await expect(enqueue({ instruction: 'x'.repeat(1_100_000) })).rejects.toThrow();

  const next = await peerAt(path);
  expect(await next.request('_claw/inbox_status', { sessionId })).toEqual({ sessionId, messages: [] });

  // A script that sends its lines and stops writing still gets the answers.
  const lines = Object.entries({ initialize: { protocolVersion: 1 }, '_claw/enqueue': message('m') }).map(
    ([method, params], id) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\r\n`,
  );
  const answers = await connect(path).end(lines.join('')).toArray();
  expect(answers.join('')).toContain('"status":"queued"');

  await home.run('gateway', 'stop');
  await next.closed;
  expect(statSync(path, { throwIfNoEntry: false })).toBeUndefined();
});
