import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { Readable, Writable } from 'node:stream';
import { client, ndJsonStream } from '@agentclientprotocol/sdk';
import { onTestFinished } from 'vitest';
import { CLAW } from '../../../../test/support/home.ts';

/** The SDK's own client, initialised. `answer` decides on permission requests. */
async function clientOn(input, output, answer?) {
  const updates = [];
  const connection = client()
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .onRequest('session/request_permission', ({ params }) => answer(params))
    .connect(ndJsonStream(Writable.toWeb(output), Readable.toWeb(input) as never));
  const request = (method: string, params: object) => connection.agent.request<never>(method, params);
  await request('initialize', { protocolVersion: 1 });
  return {
    updates,
    request,
    closed: connection.closed,
    prompt: (sessionId, text, ...more) =>
      request('session/prompt', { sessionId, prompt: [{ type: 'text', text }, ...more] }),
    cancel: (sessionId) => connection.agent.notify('session/cancel', { sessionId }),
    /** The agent's text since the last call. */
    takeText: () =>
      updates
        .splice(0)
        .flatMap((each) => (each.sessionUpdate === 'agent_message_chunk' ? each.content.text : []))
        .join(''),
  };
}

export function peerAt(path: string) {
  const socket = connect(path).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  return clientOn(socket, socket);
}

export async function editorIn(home, answer?) {
  const child = spawn(process.execPath, [CLAW, 'acp'], { env: home.env, cwd: home.userHome });
  const exited = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  const editor = await clientOn(child.stdout, child.stdin, answer);
  const open = async (cwd = home.userHome) =>
    (await editor.request('session/new', { cwd, mcpServers: [] })).sessionId;
  return { ...editor, open, quit: () => (child.stdin.end(), exited) };
}
