import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { homeWithModel, ROOT } from '../../../../test/support/home.ts';
import { InProcessHome } from '../../../../test/support/in-process.ts';
import { needsSandbox, put, sleeper } from '../../../../test/support/sandbox.ts';

needsSandbox();

const ECHO = 'printf \'{"status":"ok","got":%s}\' "$(cat)"';
const TALLY = 'echo x >> tally;';

async function start(config = {}) {
  const { home, model } = await homeWithModel(config, undefined, InProcessHome);
  const folder = join(home.userHome, 'my flows');
  const write = (name, text) => put(join(folder, name), text);
  const save = (path, steps, more = {}) => put(path, JSON.stringify({ version: 1, steps, ...more }));
  const flow = (steps, more = {}, name = 'flow.json') => save(join(folder, name), steps, more);
  async function run(...args) {
    const { code, stdout } = await home.try('flow', 'run', ...args);
    const result = JSON.parse(stdout);
    expect(code).toBe(result.status === 'error' ? 1 : 0);
    return result;
  }
  const tally = () =>
    existsSync(join(folder, 'tally')) ? readFileSync(join(folder, 'tally')).length / 2 : 0;
  return { home, model, folder, write, save, flow, run, tally };
}

test("the manual's example gets through a failing step, a branch and a loop", async () => {
  const { home, model, write, run } = await start();
  const page = readFileSync(join(ROOT, 'plugins/automation/flow/README.md'), 'utf8');
  const [flow, script, result] = Array.from(
    page.matchAll(/```(?:json|python)\n([^]*?)```/g),
    ([, text]) => text,
  );
  const file = write('digest.json', `\uFEFF${flow.replaceAll('\n', '\r\n')}`);
  write('notes.py', script);
  write('saved.txt', 'tides: high at six\nwind: none\n');
  model.script(
    'Water.',
    '{"score":3,"advice":"Say when."}',
    'High tide is at six.',
    '{"score":9,"advice":""}',
  );

  const { stdout, stderr } = await home.try('flow', 'run', file, '--input', 'topic=tides');
  expect(JSON.parse(stdout)).toEqual(JSON.parse(result));
  expect(stderr).toMatch(/fetch: error: .*live.txt.*\nfetch: retry 1 of 1[^]*saved: ok\ndraft: running/);
  expect(model.requests[2].messages[1].content).toBe('Write a digest of ["tides: high at six"]. Say when.');
  expect(await home.json('usage')).toMatchObject([{ agent: 'main', calls: 4 }]);

  write('live.txt', 'wind: none\n');
  expect(await run(file, '--input', 'topic=tides')).toMatchObject({ output: { digest: null }, steps_run: 1 });
  model.script(...Array.from({ length: 3 }, () => ['Calm.', '{"score":9,"advice":""}']).flat());
  expect(await run(file, '--input', 'topic=wind', '--input', 'bar=10')).toMatchObject({
    status: 'ok',
    steps_run: 7,
  });
  expect(await home.run('flow', 'validate', file)).toBe('digest.json is valid, and has 4 steps.');
  expect(await home.run('flow', 'graph', file)).toContain('n0 -.->|"on error"| n1');
});

test('a missing script, a bad schema, a bad model or a bad input stops a flow before its first step', async () => {
  const { write, flow, run, tally } = await start();
  write('a.sh', TALLY + ECHO);
  const broken = flow([
    { id: 'a', script: 'a.sh', next: 'b' },
    { id: 'b', script: 'gone.py', next: 'c' },
    { id: 'c', prompt: 'Hi', schema: { type: 'objekt' }, next: 'd' },
    { id: 'd', prompt: 'Hi', model: 'nobody/x' },
  ]);
  expect((await run(broken)).error).toMatch(
    /"b": There is no file .*gone.py.\n.*"c": The schema cannot be used[^]*"d": .*nobody/,
  );

  const file = flow([{ id: 'a', script: 'a.sh' }], { inputs: { count: { type: 'number' } } });
  expect((await run(file, '--input', 'cuont=1')).error).toMatch(
    /Did you mean "count"[^]*"count" \(number\) is missing/,
  );
  expect((await run(file, '--input', 'count=few')).error).toMatch(/"count" must be of type number/);
  expect((await run(write('big.json', ' '.repeat(300_000)))).error).toMatch(/over the limit of 256 KiB/);
  expect(tally()).toBe(0);
});

test('values keep their types and stay data, and a missing or unlike one fails the flow', async () => {
  const { write, flow, run } = await start();
  write('a.sh', ECHO);
  const text = '$(touch x) {{input.list}} $& "=\n';
  const inputs = { text: { type: 'string' }, list: { type: 'array', default: [1, 'b'] } };
  const input = { text: '{{input.text}}', list: '{{input.list}}', line: '<{{input.text}}{{input.list.0}}>' };
  const withRoute = (test) =>
    flow([{ id: 'a', script: 'a.sh', input, next: [{ if: test, to: 'end' }, { to: 'fail' }] }], { inputs });
  const given = ['--input', `text=${text}`];

  const holds = {
    'a.got.list': { contains: 'b' },
    'a.got.list.0': { gte: 1, not: 2 },
    'a.constructor?': null,
  };
  expect((await run(withRoute(holds), ...given)).output.got).toEqual({
    text,
    list: [1, 'b'],
    line: `<${text}1>`,
  });
  expect((await run(withRoute({ 'a.got.list.0': { gt: 1 } }), ...given)).error).toMatch(/led to "fail"/);
  expect((await run(withRoute({ 'a.gott': 1 }), ...given)).error).toMatch(
    /step "a": "a.gott" has no value.*status, got/,
  );
  expect((await run(withRoute({ 'a.got.list.0': '1' }), ...given)).error).toMatch(/cannot compare/);
});

test.each([
  ['reports an error', 'echo \'{"status":"error","error":"No."}\'; exit 1', {}, 6, undefined],
  ['crashes', 'exit 3', {}, 1, true],
  ['times out', 'sleep 60', { timeoutSeconds: 0.5 }, 1, true],
  ['crashes and is safe to repeat', 'exit 3', { safeToRepeat: true }, 6, undefined],
])(
  'a script that %s is run again only if that is known to be harmless',
  async (_, code, more, times, unknown) => {
    const { write, flow, run, tally } = await start();
    write('a.sh', TALLY + code);
    const onError = [{ to: 'a', max: 1 }, { to: 'fail' }];
    const result = await run(
      flow([{ id: 'a', script: 'a.sh', retries: 2, retrySeconds: 0, onError, ...more }]),
    );
    expect([result.status, result.step, result.outcome_unknown, tally()]).toEqual([
      'error',
      'a',
      unknown,
      times,
    ]);
  },
);

test('an inner flow passes on its output, its alerts and that it was cut off, and nesting is bounded', async () => {
  const { write, flow, run, tally } = await start();
  write('a.sh', 'printf \'{"status":"degraded","alert":"Disk is full.","got":%s}\' "$(cat)"');
  const inputs = { n: { type: 'number' } };
  flow(
    [{ id: 'a', script: 'a.sh', input: { n: '{{input.n}}' } }],
    { inputs, output: '{{a.got.n}}' },
    'inner.json',
  );
  const outer = flow([{ id: 'in', flow: 'inner.json', input: { n: 4 }, retries: 2 }]);
  expect(await run(outer)).toEqual({ status: 'degraded', alert: 'Disk is full.', output: 4, steps_run: 2 });
  write('a.sh', `${TALLY} exit 1`);
  expect(await run(outer)).toMatchObject({ step: 'in', outcome_unknown: true });
  expect(tally()).toBe(1);

  expect((await run(flow([{ id: 'me', flow: 'flow.json' }]))).error).toMatch(/would run inside itself/);
  const levels = [1, 2, 3, 4, 5, 6].map((n) =>
    flow([n < 6 ? { id: 'in', flow: `${n + 1}.json` } : { id: 'a', script: 'a.sh' }], {}, `${n}.json`),
  );
  expect((await run(levels[0])).error).toMatch(/nested 5 deep/);
  expect((await run(levels[1])).steps_run).toBe(5);
});

test("the owner's flow has the owner's rights, and nothing that the agent can write gets them", async () => {
  const { home, folder, write, save, flow, run } = await start();
  home.write('secrets.env', 'TOKEN=hunter2hunter2\n');
  const diary = put(join(home.userHome, 'diary'), 'Private.');
  const probe = `test -e ${diary} && w=host || w=sandbox; echo "{\\"status\\":\\"ok\\",\\"at\\":\\"$w$TOKEN\\"}"`;
  const [owners, agents] = [write('probe.sh', probe), home.write('agents/main/probe.sh', probe)];
  const step = (script, more = {}) => [{ id: 'a', script, ...more }];
  const inWorkspace = (steps) => save(join(home.workspace, 'flow.json'), steps);
  const placeOf = async (file) => (await run(file)).output.at;

  const secret = await placeOf(flow(step(owners, { secrets: ['TOKEN'] })));
  expect(secret).toMatch(/^host.+/);
  expect(secret).not.toContain('hunter2');
  symlinkSync(agents, join(folder, 'link.sh'));
  expect(await placeOf(flow(step('link.sh')))).toBe('sandbox');
  expect(await placeOf(inWorkspace(step('probe.sh')))).toBe('sandbox');
  expect(await placeOf(flow([{ id: 'in', flow: join(home.workspace, 'flow.json') }]))).toBe('sandbox');
  expect(await home.run('flow', 'validate', flow(step(agents)))).toMatch(/only the agent's rights: a\./);

  const outside = /lies outside what the agent "main" may read/;
  const trusted = flow(step(owners));
  symlinkSync(trusted, join(home.workspace, 'link.json'));
  expect((await run(join(home.workspace, 'link.json'))).error).toMatch(outside);
  expect((await run(inWorkspace(step(owners)))).error).toMatch(outside);
  expect((await run(inWorkspace([{ id: 'in', flow: trusted }]))).error).toMatch(outside);
  expect((await run(inWorkspace(step('probe.sh', { secrets: ['TOKEN'] })))).error).toMatch(/no "secrets"/);
  expect((await run(inWorkspace([{ id: 'a', prompt: 'Hi', model: 'custom/dear' }]))).error).toMatch(
    /Leave out "model"/,
  );

  // Being able to read a script of the owner's is not enough to run it with the owner's rights.
  await home.run('grant', 'add', '--read', folder);
  expect(await placeOf(inWorkspace([{ id: 'in', flow: trusted }]))).toBe('sandbox');
});

test.each(['my flows', '.claw/agents/main'])(
  '`claw flow run` is itself a script step, in %s',
  async (place) => {
    const { home, save, run } = await start();
    const folder = join(home.userHome, place);
    put(join(folder, 'echo.sh'), ECHO);
    put(join(folder, 'inner.sh'), 'claw flow run inner.json');
    save(join(folder, 'inner.json'), [{ id: 'a', script: 'echo.sh', input: { n: '{{input.n}}' } }], {
      inputs: { n: { type: 'number' } },
    });
    const outer = save(join(folder, 'outer.json'), [{ id: 'in', script: 'inner.sh', input: { n: 4 } }], {
      output: '{{in.output.got}}',
    });
    expect(await run(outer)).toMatchObject({ status: 'ok', output: { n: 4 } });
  },
);

test('a job that runs a flow reports its failure, and a killed command takes its step with it', async () => {
  const { home, write, flow } = await start();
  write('a.sh', 'echo \'{"status":"error","error":"No feed."}\'');
  const file = flow([{ id: 'a', script: 'a.sh' }]);
  await home.run('job', 'add', '--every', '1d', '--id', 'daily', '--command', `claw flow run '${file}'`);
  const { stdout, stderr } = await home.try('job', 'run', 'daily');
  expect(stdout + stderr).toContain('flow.json failed at step "a": No feed.');

  const sleep = sleeper();
  write('a.sh', sleep.command);
  await home.gateway();
  const running = home.start(['flow', 'run', file]);
  await expect.poll(sleep.count).toBe(1);
  running.process.kill('SIGINT');
  await expect.poll(sleep.count).toBe(0);
});

test('with the infer plugin off, a flow names the command that turns it on', async () => {
  const { home, flow, run } = await start();
  await home.run('plugin', 'disable', 'infer');
  expect((await run(flow([{ id: 'a', prompt: 'Hi' }]))).error).toContain('`claw plugin enable infer`');
});
