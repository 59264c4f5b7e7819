import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { inlinePlugin } from '@claw/core/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { freezeTime, startGateway, until } from '../../../../test/support/automation.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

const SECRET = 'a-secret-of-some-length';
const signature = (body) => `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}`;

async function serving() {
  const waiting = [];
  const routes = { 'GET /long': { open: true } };
  const long = inlinePlugin('long', { api: '*', contributes: { routes } }, (ctx) =>
    ctx.add(
      'routes',
      'GET /long',
      () => new Promise((resolve) => waiting.push(() => resolve(new Response('At last.')))),
    ),
  );
  const claw = await startGateway({
    config: {
      gateway: { port: 0 },
      webhooks: { ci: { tokenEnv: 'HOOK' }, github: { signingSecretEnv: 'HOOK' } },
    },
    secrets: { HOOK: SECRET },
    plugins: [bundledPlugin('http'), long],
  });
  const { port } = new URL((await claw.kernel.find('http')).url());
  freezeTime('2030-01-01T12:00Z');

  /** Opens a connection, and sends a request's head. */
  async function begin(line, ...headers) {
    const socket = connect(Number(port), '127.0.0.1').on('error', () => {});
    onTestFinished(() => void socket.destroy());
    const caller = { socket, heard: '' };
    socket.on('data', (data) => (caller.heard += data));
    await once(socket, 'connect');
    socket.write([`${line} HTTP/1.1`, 'Host: localhost', ...headers, '', ''].join('\r\n'));
    return caller;
  }
  async function answerTo(...request) {
    const caller = await begin(...request);
    await until(() => caller.heard || caller.socket.closed);
    return caller.heard;
  }
  const warnings = () => claw.logs.filter((line) => line.includes('Closed a connection'));
  return { begin, answerTo, waiting, warnings };
}

test('a webhook with no token or signature is refused before its body comes', async () => {
  const { answerTo } = await serving();
  for (const name of ['ci', 'github'])
    expect(await answerTo(`POST /hooks/${name}`, 'Content-Length: 1000')).toMatch(/^HTTP\/1.1 401/);
});

test('a thousand stalled bodies keep nobody out and cut off no answer, and are logged once', async () => {
  const { begin, answerTo, waiting, warnings } = await serving();
  const patient = await begin('GET /long');
  await until(() => waiting.length > 0);
  const stalled = [];
  for (let count = 0; count < 1010; count++)
    stalled.push(
      await begin('POST /hooks/github', 'Content-Length: 1000', `X-Hub-Signature-256: ${signature('')}`),
    );
  expect(await answerTo('GET /readyz')).toMatch(/^HTTP\/1.1 200/);

  vi.advanceTimersByTime(60_000);
  await until(() => stalled.every(({ socket }) => socket.closed));
  expect(stalled.at(-1).heard).toMatch(/^HTTP\/1.1 408/);
  expect(warnings()).toEqual([expect.stringContaining('limit of 1000 connections')]);
  waiting[0]();
  await until(() => patient.heard.includes('At last.'));
});

test('a body that comes slowly but steadily is taken, and a trickle is not', async () => {
  const { begin, answerTo, warnings } = await serving();
  const part = 'x'.repeat(20_000);
  const head = [
    'POST /hooks/github',
    'Content-Length: 60000',
    `X-Hub-Signature-256: ${signature(part.repeat(3))}`,
  ];
  const [steady, trickle] = [await begin(...head), await begin(...head)];
  for (let count = 0; count < 3; count++) {
    await answerTo('GET /readyz');
    steady.socket.write(part);
    trickle.socket.write('x');
    await answerTo('GET /readyz');
    vi.advanceTimersByTime(30_000);
  }
  await until(() => steady.heard && trickle.socket.closed);
  expect(steady.heard).toMatch(/^HTTP\/1.1 202/);
  expect(warnings()).toEqual([expect.stringContaining('under 10 KiB in 30 seconds')]);
});
