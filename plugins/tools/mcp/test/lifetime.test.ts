import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startMcpHttp } from '../../../../test/fakes/mcp-http.ts';
import { homeWithModel } from '../../../../test/support/home.ts';
import { toolResults } from '../../../../test/support/script.ts';
import { clawWith, fakeServer, isRunning } from './support.ts';

describe('a local server', () => {
  test('restarts after a crash, at once and then with a wait, and the call that was cut off is not repeated', async () => {
    const server = fakeServer();
    const { call } = await clawWith({ one: server.settings });
    expect(await call('mcp__one__crash')).toMatchObject({
      text: expect.stringContaining('was not repeated'),
      failed: true,
    });
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    await call('mcp__one__crash');
    expect((await call('mcp__one__echo')).text).toMatch(/failed 2 times, so the next try is in \d s/);
    expect(server.starts()).toHaveLength(2);

    vi.setSystemTime(Date.now() + 5000);
    expect((await call('mcp__one__echo')).text).toBe('echo {}');
    expect(server.calls()).toEqual(['crash', 'crash', 'echo']);
  });

  test('stops when idle, and calls that come together start it once', async () => {
    const server = fakeServer();
    const claw = await clawWith({ one: { ...server.settings, idleSeconds: 0.01 } }, { cold: true });
    await claw.callAll([
      ['mcp__one__connect', {}],
      ['mcp__one__connect', {}],
    ]);
    expect(server.starts()).toHaveLength(1);
    await expect.poll(() => isRunning(server.starts()[0])).toBe(false);
    expect((await claw.call('mcp__one__echo')).text).toBe('echo {}');
  });

  test('is told when its call is stopped', async () => {
    const server = fakeServer();
    const claw = await clawWith({ one: server.settings });
    claw.parent.script([['mcp__one__hang', {}]]);
    const id = claw.say('Go.');
    await expect.poll(server.calls).toEqual(['hang']);
    claw.inbox.cancel(id);
    await expect.poll(server.cancels).toEqual([true]);
    expect((await claw.call('mcp__one__echo')).text).toBe('echo {}');
    expect(server.starts()).toHaveLength(1);
  });

  test('that cannot start says why, to the owner alone', async () => {
    const home = tempDir();
    mkdirSync(join(home, 'agents/main'), { recursive: true });
    writeFileSync(join(home, 'agents/main/server.js'), '');
    const servers = {
      broken: fakeServer('broken').settings,
      absent: { command: 'no-such-program' },
      keyless: { command: 'true', env: { KEY: '${THE_KEY}' } },
      exposed: { command: 'node', args: [join(home, 'agents/main/server.js')] },
    };
    const { call } = await clawWith(servers, {
      home,
      cold: true,
      config: { sharedTools: ['mcp__broken__*'] },
    });
    expect((await call('mcp__broken__connect')).text).toContain('Its last output: Set DATABASE first.');
    expect((await call('mcp__absent__connect')).text).toContain('no-such-program: command not found');
    expect((await call('mcp__keyless__connect')).text).toContain('claw secret set THE_KEY');
    expect((await call('mcp__exposed__connect')).text).toContain('An agent can rewrite');
    const guest = { conversation: 'guest', audience: 'shared', origin: 'guest' };
    expect((await call('mcp__broken__connect', {}, guest)).text).toMatch(
      /^The MCP server broken gave no answer\. [^\n]+$/,
    );
  });

  test('dies with its children when claw is killed, and the call is not run again', async () => {
    const server = fakeServer();
    const { home, model } = await homeWithModel({
      mcpServers: { one: { ...server.settings, ask: 'never' } },
    });
    model.script([['mcp__one__connect', {}]], [['mcp__one__stubborn', {}]], [['mcp__one__hang', {}]]);
    const claw = home.start(['ask', 'Go.']);
    await expect.poll(server.calls).toContain('hang');
    const pids = [server.starts()[0], Number(toolResults(model.requests.at(-1))[0])];
    expect(pids.filter(isRunning)).toEqual(pids);
    claw.process.kill('SIGKILL');
    await claw.done;

    model.script('Hello.');
    const { stdout, stderr } = await home.try('ask', 'hi');
    expect(stdout + stderr).toContain('cannot tell whether this took effect');
    expect(server.calls()).toEqual(['stubborn', 'hang']);
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  });
});

describe('a remote server', () => {
  const headers = { Authorization: 'Bearer ${TOKEN}' };

  test.for(['sessions', 'modern', 'sse'])('works with a token over the %s protocol', async (protocol) => {
    const { url } = await startMcpHttp({ token: 'right-token', protocol });
    const servers = { far: { url, headers }, wrong: { url, headers: { Authorization: 'Bearer wrong' } } };
    const { call } = await clawWith(servers, { secrets: { TOKEN: 'right-token' } });
    expect(await call('mcp__far__greet')).toMatchObject({ text: 'Hello from afar.', untrusted: true });
    expect((await call('mcp__wrong__connect')).text).toContain('refused its token');
  });

  test('that forgot the session gets a new one, and the session is ended when claw stops', async () => {
    const server = await startMcpHttp();
    const claw = await clawWith({ far: { url: server.url } });
    server.sessions.clear();
    const results = await claw.callAll([
      ['mcp__far__greet', {}],
      ['mcp__far__greet', {}],
    ]);
    expect(results.map(({ text }) => text)).toEqual(['Hello from afar.', 'Hello from afar.']);
    expect(server.calls).toEqual(['greet', 'greet']);
    await claw.kernel.stop();
    expect(server.sessions.size).toBe(0);
  });

  test('that drops the connection in a call is not asked again', async () => {
    const server = await startMcpHttp();
    const { call } = await clawWith({ far: { url: server.url } });
    const result = call('mcp__far__hang');
    await expect.poll(() => server.calls).toEqual(['hang']);
    server.close();
    expect((await result).text).toContain('may or may not have taken effect');
    expect(server.requests.filter(({ method }) => method === 'POST')).toHaveLength(5);
  });
});
