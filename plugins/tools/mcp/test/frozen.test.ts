// These tests move the clock themselves, and it otherwise creeps on only while they poll.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tempDir } from '@claw/core/testing';
import { expect, test, vi } from 'vitest';
import { startMcpHttp } from '../../../../test/fakes/mcp-http.ts';
import { freezeTime } from '../../../../test/support/automation.ts';
import { clawWith, fakeServer, isRunning } from './support.ts';

const TIMEOUT_SECONDS = 120;

async function start(settings) {
  freezeTime('2030-01-01T00:00:00Z');
  const claw = await clawWith({ one: { ...settings, ask: 'never' } });
  /** Makes a call in a conversation of its own, and resolves once it is under way. */
  async function begin(name, args = {}) {
    const asked = claw.parent.requests.length;
    claw.parent.script([[`mcp__one__${name}`, args]]);
    const id = claw.say('Go.', { conversation: crypto.randomUUID() });
    await expect.poll(() => claw.parent.requests.length).toBeGreaterThan(asked);
    const reply = () => claw.inbox.receipt(id).reply;
    return { id, result: async () => (await expect.poll(reply).toBeDefined(), reply()) };
  }
  /** Makes a call, and lets pass a quarter of the time-out. */
  async function callBriefly(name, args = {}) {
    const { result } = await begin(name, args);
    await pass(TIMEOUT_SECONDS / 4);
    return result();
  }
  return { ...claw, begin, callBriefly };
}

async function pass(seconds) {
  for (let step = 0; step < 30; step++, await sleep(2))
    await vi.advanceTimersByTimeAsync((seconds * 1000) / 30);
}

test('a server that freezes in a call is ended after the time-out, and the call is not repeated', async () => {
  const server = fakeServer('blocking');
  const claw = await start(server.settings);
  const { result } = await claw.begin('block');
  await expect.poll(server.calls).toEqual(['block']);
  await pass(TIMEOUT_SECONDS);
  expect(await result()).toMatch(/silent past its timeoutSeconds.*was not repeated/s);
  await pass(10);
  await expect.poll(() => isRunning(server.starts()[0])).toBe(false);

  expect((await claw.call('mcp__one__echo')).text).toBe('echo {}');
  expect(server.calls()).toEqual(['block', 'echo']);
});

test('a server that froze between calls is restarted before the next one is sent', async () => {
  const server = fakeServer('blocking');
  const claw = await start(server.settings);
  process.kill(server.starts()[0], 'SIGSTOP');
  expect(await claw.callBriefly('echo')).toBe('echo {}');
  expect([server.starts().length, server.calls()]).toEqual([2, ['echo']]);
  await expect.poll(() => isRunning(server.starts()[0])).toBe(false);
});

test('a frozen server whose call was stopped is restarted by the next call, even with its input full', async () => {
  const server = fakeServer('blocking');
  const claw = await start(server.settings);
  const blocked = await claw.begin('block');
  await expect.poll(server.calls).toEqual(['block']);
  const queued = await claw.begin('echo', { text: 'x'.repeat(1_000_000) });
  await pass(1);
  for (const { id } of [blocked, queued]) claw.inbox.cancel(id);
  await claw.idle();

  const { result } = await claw.begin('echo');
  await pass(9);
  await expect.poll(() => isRunning(server.starts()[0])).toBe(false);
  expect(await result()).toBe('echo {}');
  expect(server.calls()).toEqual(['block', 'echo']);
});

test('a slow call that keeps the server from answering is left to finish, though another has timed out', async () => {
  const server = fakeServer('blocking');
  const claw = await start(server.settings);
  const hung = await claw.begin('hang');
  await expect.poll(server.calls).toEqual(['hang']);
  await pass(TIMEOUT_SECONDS - 50);
  const until = join(tempDir(), 'go');
  const slow = await claw.begin('block', { until });
  await expect.poll(server.calls).toContain('block');
  await pass(50);
  expect(await hung.result()).toContain('silent past');
  expect(await claw.callBriefly('echo')).toContain('this call was not made');

  writeFileSync(until, '');
  expect(await slow.result()).toBe('unblocked');
  expect((await claw.call('mcp__one__echo')).text).toBe('echo {}');
  expect([server.starts().length, server.calls()]).toEqual([1, ['hang', 'block', 'echo']]);
});

test('a server that ignores pings, or lets one call time out, is not restarted', async () => {
  const server = fakeServer('no-ping');
  const claw = await start(server.settings);
  const { result } = await claw.begin('hang');
  await expect.poll(server.pings).toEqual([true]);
  await vi.advanceTimersByTimeAsync(1000);
  await expect.poll(server.calls).toEqual(['hang']);
  await vi.advanceTimersByTimeAsync(TIMEOUT_SECONDS * 1000);
  expect(await result()).toContain('silent past');
  expect((await claw.call('mcp__one__echo')).text).toBe('echo {}');
  expect([server.starts().length, server.pings().length]).toEqual([1, 1]);
});

test.for(['sessions', 'modern', 'sse'])(
  'once a remote server on the %s protocol is frozen, calls fail soon, and they work when it is back',
  async (protocol) => {
    const server = await startMcpHttp({ protocol });
    const claw = await start({ url: server.url });
    server.state.frozen = true;
    const { result } = await claw.begin('greet');
    await pass(TIMEOUT_SECONDS + 5);
    expect(await result()).toContain('was not repeated');
    expect(await claw.callBriefly('greet')).toContain('did not answer in 10 s');

    server.state.frozen = false;
    await pass(10);
    expect((await claw.call('mcp__one__greet')).text).toBe('Hello from afar.');
    expect(server.calls).toEqual(['greet']);
  },
);
