import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { homeWithModel } from '../../../../test/support/home.ts';
import { idOf, needsSandbox, sleeper, startShell } from '../../../../test/support/sandbox.ts';
import { callTools, toolResults } from '../../../../test/support/script.ts';
import { homeOnWire } from '../../../../test/support/wire.ts';

needsSandbox();

const UNTIL_GO = 'until [ -e go ]; do sleep 0.02; done';
const notices = ({ inbox }) =>
  inbox.receipts({ limit: 100 }).flatMap(({ input }) => (input.id.startsWith('shell:') ? input : []));

describe('a command', () => {
  test('gives its output in order and as a terminal would show it, with its exit code', async () => {
    const claw = await startShell();
    const command = String.raw`echo a; echo b >/dev/stderr; printf '1%%\r\033[1mc\033[0m\r\n'; cat; exit 3`;
    expect(await claw.shell(command)).toBe('a\nb\nc\n[exit code 3]');
    expect(await claw.shell('ls', { cwd: 'nowhere' })).toContain('There is no folder');
    expect(await claw.shell(`: ${'x'.repeat(100_000)}`)).toContain('at most 100,000 bytes');
  });

  test.for(['on', 'off'])(
    'is ended with all that it started when its time is up, with the sandbox %s',
    async (sandbox) => {
      const claw = await startShell({ config: { sandbox } });
      const { command, count } = sleeper();
      expect(await claw.shell(`${command} & ${command}`, { timeout: 0.5 })).toBe(
        '[timed out after 0.5 seconds]',
      );
      await expect.poll(count).toBe(0);
    },
  );

  test('that never stops writing is cut, and then killed', async () => {
    const claw = await startShell();
    const result = await claw.shell('echo first; yes abcdefghijklmnopqrstuvwxyz');
    expect(result).toMatch(/^first\n.*were not kept.*killed for writing over 200 million/s);
    expect(result).not.toContain('whole text');
    expect(result.length).toBeLessThan(31_000);
  });

  test('has its long output saved, and that is the whole text when the result says so', async () => {
    const claw = await startShell();
    const [, path] = /The whole text is in (.*)]/.exec(await claw.shell('seq 1 300000'));
    expect(readFileSync(path, 'utf8').split('\n')).toHaveLength(300_000);
  });

  test("is not run with a secret's label in place of its value", async () => {
    const claw = await startShell();
    expect(await claw.shell("echo 'KEY=[secret MODEL_KEY]' > .env")).toContain('not its value');
    expect(existsSync(join(claw.workspace, '.env'))).toBe(false);
  });

  test("gets none of claw's environment but what is harmless, and no secret reaches the model", async () => {
    const { home, model } = await homeWithModel();
    Object.assign(home.env, { CLOUD_KEY: 'env-marker', TZ: 'Asia/Tokyo' });
    home.write('secrets.env', 'KEY=first-half-second-half\n');
    home.write('agents/main/leak', 'first-half-second-half');
    const dump = ['shell', { command: 'env; cat /proc/*/environ 2>/dev/null | tr "\\0" "\\n"; cat leak' }];
    const results = await callTools(home, model, dump);
    home.configure({ sandbox: 'off' });
    results.push(...(await callTools(home, model, ['shell', { command: 'env; cat leak' }])));
    for (const result of results) expect(result).toMatch(/TZ=Asia\/Tokyo.*\[secret KEY\]/s);

    const halves = `echo -n 'key: '; head -c 11 leak; touch written; read; tail -c 11 leak`;
    model.script([['shell', { command: halves, background: true }]], async (request) => {
      await expect.poll(() => existsSync(join(home.workspace, 'written'))).toBe(true);
      const id = idOf(toolResults(request)[0]);
      return [
        ['process', { action: 'poll', id }],
        ['process', { action: 'write', id, input: '\n', wait: 30 }],
      ];
    });
    await home.run('ask', 'Go.');
    expect(toolResults(model.requests.at(-1))[1]).toBe('[secret KEY]');
    expect(JSON.stringify(model.requests)).not.toMatch(/env-marker|-half/);
  });
});

test('a secret goes only to the command that it was named for', async () => {
  const { home, model } = await homeWithModel();
  home.write('secrets.env', 'ONE=the-first-value\nTWO=the-second-value\n');
  const run = { description: 'Runs with a secret', parameters: { type: 'object' } };
  await home.install(
    'runner',
    { requires: { sandbox: '^1' }, contributes: { tools: { run } } },
    `import { text } from 'node:stream/consumers';
     export default (ctx) => ctx.add('tools', 'run', async (spec, call) =>
       text((await ctx.use('sandbox').start(call, spec)).process.stdout));`,
  );
  const command = 'echo -n "${#ONE} ${#TWO}"';
  const calls = [['ONE'], [], ['THREE']].map((secrets) => ['run', { command, secrets }]);
  expect(await callTools(home, model, ...calls)).toEqual([
    '15 0',
    '0 0',
    expect.stringContaining('claw secret set THREE'),
  ]);
});

describe('a background command', () => {
  test('is listed, written to and killed, by its own conversation only', async () => {
    const claw = await startShell();
    const id = idOf(
      await claw.shell('while read name; do echo "hello $name"; done; echo bye', { background: true }),
    );
    const write = { action: 'write', id, input: 'Ann\n' };
    expect(await claw.call('process', { action: 'list' })).toMatch(
      new RegExp(`^${id} +running .* while read`),
    );
    expect(await claw.call('process', write, { conversation: 'other' })).toContain(
      'No command is in the background',
    );
    expect(await claw.call('process', write, { limits: { hosts: [] } })).toContain('other rights');
    const replies = [
      await claw.call('process', write),
      await claw.call('process', { ...write, input: '', wait: 30 }),
    ];
    expect(replies.join('\n')).toMatch(/hello Ann\n.*bye$/s);

    const { command, count } = sleeper();
    const second = idOf(await claw.shell(`setsid ${command} & ${command}`, { background: true }));
    await expect.poll(count).toBe(2);
    expect(await claw.call('process', { action: 'kill', id: second })).toBe('[killed]');
    await expect.poll(count).toBe(0);
    expect(notices(claw)).toEqual([]);
  });

  test('tells the agent when it ends, in a turn with no more rights or trust than its own', async () => {
    const claw = await startShell();
    const input = { limits: { tools: ['shell', 'process'], hosts: [] }, untrusted: true };
    const id = idOf(await claw.shell(`${UNTIL_GO}; echo built; exit 2`, { background: true }, input));
    writeFileSync(join(claw.workspace, 'go'), '');
    await expect.poll(() => claw.sent.at(-1)).toContain('Result: exit code 2.');
    expect(notices(claw)).toMatchObject([
      { ...input, origin: 'automatic', background: expect.stringContaining('built') },
    ]);
    expect(await claw.call('process', { action: 'poll', id })).toBe('built\n[exit code 2]');
  });

  test('is what a slow command becomes after 20 seconds in a chat, and it outlives its turn', async () => {
    const claw = await startShell();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
    const reply = claw.shell(`touch begun; ${UNTIL_GO}; echo built`);
    await expect.poll(() => existsSync(join(claw.workspace, 'begun'))).toBe(true);
    vi.advanceTimersByTime(20_000);
    expect(await reply).toMatch(/\[process \w+: running/);
    writeFileSync(join(claw.workspace, 'go'), '');
    await expect.poll(() => notices(claw)).toMatchObject([{ background: expect.stringContaining('built') }]);
  });

  test("of a subagent ends with the subagent's turn", async () => {
    const claw = await startShell();
    const { command, count } = sleeper();
    claw.child.script([['shell', { command, background: true }]], async () => {
      await expect.poll(count).toBe(1);
      return 'Started.';
    });
    await claw.call('subagent', { task: 'Serve.' });
    await expect.poll(() => claw.results().at(-1)?.text).toContain('Started.');
    await expect.poll(count).toBe(0);
    expect(notices(claw)).toEqual([]);
  });

  test('ends with `claw ask`, as the model is told, and leaves no stale notice', async () => {
    const { home, model } = await homeWithModel();
    const { command, count } = sleeper();
    const [result] = await callTools(home, model, ['shell', { command, background: true }]);
    expect(result).toContain('claw gateway start');
    await expect.poll(count).toBe(0);
    await home.run('ask', 'Hi.');
    expect(model.requests).toHaveLength(3);
  });
});

test.for(['on', 'off'])(
  '/stop and the death of claw end every process, with the sandbox %s',
  async (sandbox) => {
    const { home, model, owner } = await homeOnWire({ sandbox });
    const gateway = await home.gateway();
    const { command, count } = sleeper();
    const stubborn = `trap '' TERM INT HUP; ${command} & ${command}`;
    const background = [['shell', { command: stubborn, background: true }]];

    model.script(background, 'Started.', [['shell', { command: stubborn }]]);
    expect(await owner.ask('Serve.')).toBe('Started.');
    await owner.send('Build.');
    await expect.poll(count).toBe(4);
    expect(await owner.ask('/stop')).toBe('Stopped.');
    await expect.poll(count).toBe(0);

    model.script(background, 'Started.', 'The server is down.');
    expect(await owner.ask('Serve.')).toBe('Started.');
    await expect.poll(count).toBe(2);
    gateway.process.kill('SIGKILL');
    await once(gateway.process, 'close');
    await expect.poll(count).toBe(0);

    await home.gateway();
    await expect.poll(() => owner.texts().at(-1)).toBe('The server is down.');
    expect(JSON.stringify(model.requests.at(-1)).match(/has ended: .{0,200}?cut off/g)).toHaveLength(1);
  },
);
