// An update has two versions of claw on the home's socket. These are the lines that version 0.1 sends and expects.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { listenPrivately, socketIn, tryLock } from '@claw/core/lib/system';
import { expect, onTestFinished, test } from 'vitest';
import { Home } from '../../test/support/home.ts';

const socketOf = (home) => socketIn(join(home.dir, 'state'), 'claw');

test('a gateway of version 0.1 is described and stopped, and other work names the fix', async () => {
  const home = new Home();
  const unlock = tryLock(join(home.dir, 'state/lock'));
  const status = { role: 'gateway', pid: 4242, ready: true, startedAt: 0, broken: [] };
  const gateway = createServer((socket) => void answer(socket));
  async function answer(socket) {
    socket.on('error', () => undefined);
    const [line] = await once(createInterface(socket), 'line');
    const { method, params } = JSON.parse(line);
    socket.write('{"begun":true}\n');
    if (method === 'order' && params.order === 'stop') return void (gateway.close(), unlock(), socket.end());
    socket.end(`${JSON.stringify(method === 'status' ? { result: status } : { error: 'Wrong config.' })}\n`);
  }
  await listenPrivately(gateway, socketOf(home));
  onTestFinished(() => void gateway.close());

  expect(await home.run('gateway', 'status')).toContain('as process 4242');
  expect((await home.try('receipts')).stderr).toMatch(/earlier version.*claw gateway restart/);
  expect(await home.run('gateway', 'stop')).toBe('The gateway has stopped.');
  expect(gateway.listening).toBe(false);
});

test('version 0.1 can read the status of this gateway, and stop it', async () => {
  const home = new Home();
  const gateway = await home.gateway();
  async function firstAnswer(method, params) {
    const socket = connect(socketOf(home));
    socket.write(`${JSON.stringify({ method, params, config: join(home.dir, 'config.yaml') })}\n`);
    const [line] = await once(createInterface(socket), 'line');
    socket.destroy();
    return JSON.parse(line);
  }
  expect(await firstAnswer('status', {})).toMatchObject({
    result: { role: 'gateway', ready: true, pid: gateway.process.pid, broken: [] },
  });
  await firstAnswer('order', { order: 'stop' });
  expect((await gateway.done).code).toBe(0);
});
