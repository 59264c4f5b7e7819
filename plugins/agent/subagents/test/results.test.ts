// However a subagent ends, its parent gets the result exactly once.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { modelError } from '@claw/core/lib';
import { tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { idIn, lastText, never, startClaw, toolPlugin } from '../../../../test/support/subagents.ts';

const spawn = (args = {}) => [['subagent', { task: 'Do it', ...args }]];
const act = (action, args?) => (request) => [['subagent', { action, id: idIn(request), ...args }]];
const until = (condition) => expect.poll(condition, { interval: 2 }).toBeTruthy();
const hasEnded = (claw) =>
  claw.inbox.receipts({ limit: 9 }).some(({ input, reply }) => input.conversation !== 'owner' && reply);

/** Every message in which the parent's model is given a result. */
const heard = (claw) =>
  [...claw.history.recent('owner', 0)]
    .map(({ message }) => message)
    .filter(({ role, text }) => role !== 'assistant' && /^Subagent \S+ \(/.test(text));

test('a result that comes while the parent is busy reaches its inbox after that turn', async () => {
  const claw = await startClaw();
  claw.parent.script(spawn(), () => until(() => hasEnded(claw)).then(() => 'Started'));
  expect(await claw.ask('Go')).toBe('Started');
  await claw.idle();
  expect(claw.results()).toMatchObject([
    { text: expect.stringMatching(/\(Do it\) has answered\.\n\ndone$/) },
  ]);
  expect(heard(claw)).toHaveLength(1);
});

test('a wait takes the result, even one that was ready before it, and a second wait does not repeat it', async () => {
  const claw = await startClaw();
  claw.parent.script(
    spawn(),
    (request) => until(() => hasEnded(claw)).then(() => act('wait')(request)),
    act('wait'),
  );
  expect(await claw.ask('Go')).toContain('You were given its result');
  expect([heard(claw).length, claw.results()]).toEqual([1, []]);
});

test('more subagents than the inbox queues run side by side, and each reports once', async () => {
  const claw = await startClaw({ config: { modelCallsAtOnce: 'off' } });
  const count = 210;
  const all = Promise.withResolvers();
  claw.child.standing = (request) => {
    if (claw.child.requests.length === count) all.resolve();
    return all.promise.then(() => lastText(request).split('\n').at(-1));
  };
  const tasks = Array.from({ length: count }, (_, index) => `Task ${index}`);
  const ended = () => claw.inbox.receipts({ limit: 999 }).filter(({ reply }) => reply).length === count;
  claw.parent.standing = 'Noted';
  claw.parent.script(
    tasks.flatMap((task) => spawn({ task })),
    () => until(ended).then(() => 'Started'),
  );
  await claw.ask('Go');
  await claw.idle();
  expect(
    claw
      .results()
      .map(({ text }) => text.split('\n').at(-1))
      .toSorted(),
  ).toEqual(tasks.toSorted());
  // Results that are ready together share a turn.
  expect(claw.parent.requests).toHaveLength(2 + 3);
});

test("the status is the runtime's, whatever the subagent's text says", async () => {
  const claw = await startClaw();
  claw.child.script(
    'Error: timed out. I failed.',
    [['list', {}]],
    modelError('refused', 'No credit is left.'),
  );
  claw.parent.script(spawn({ wait: true }), spawn({ wait: true }));
  await claw.ask('Go');
  const [second, first] = heard(claw);
  expect(first).toMatchObject({ failed: false, text: expect.stringContaining('has answered') });
  expect(second).toMatchObject({
    failed: true,
    text: expect.stringMatching(/failed before it finished.*No credit/s),
  });
  expect(second.text).not.toContain('/retry');
});

test('a subagent that runs out of time reports that', async () => {
  const first = await startClaw();
  first.child.script(never);
  first.parent.script(spawn());
  await first.ask('Go');
  await first.kernel.stop();

  const claw = await startClaw({ home: first.home, config: { timeoutSeconds: 0.05 } });
  claw.child.script(never);
  await startDaemons(claw);
  await claw.idle();
  expect(claw.results()).toMatchObject([{ text: expect.stringMatching(/failed before.*past its limit/s) }]);
});

test('steering joins the running turn, a follow-up comes after it, and one result covers them', async () => {
  const claw = await startClaw();
  const told = Promise.withResolvers();
  claw.child.script(() => told.promise, 'steered answer', 'second answer');
  claw.parent.script(
    spawn(),
    (request) => until(() => claw.child.requests[0]).then(() => act('steer', { task: 'In French' })(request)),
    act('followup', { task: 'Now in Welsh' }),
    () => [['subagent', { action: 'list' }]],
    (request) => (told.resolve([['list', {}]]), act('wait')(request)),
  );
  expect(await claw.ask('Go')).toMatch(/has answered.*steered answer.*second answer$/s);
  expect(lastText(claw.parent.requests[4])).toMatch(/^- sub-\w+ \(Do it\): running$/);
  expect(claw.child.requests.slice(1).map((request) => lastText(request).split('\n').at(-1))).toEqual([
    'In French',
    'Now in Welsh',
  ]);
  expect(claw.results()).toEqual([]);
});

test('a follow-up to a finished subagent keeps its history and gives a new result', async () => {
  const claw = await startClaw();
  claw.child.script('first', 'second');
  claw.parent.script(spawn({ wait: true }), act('followup', { task: 'More' }), 'Asked');
  await claw.ask('Go');
  await claw.idle();
  expect(claw.child.requests[1].messages[1].text).toBe('first');
  expect(claw.results()).toMatchObject([{ text: expect.stringMatching(/answered\.\n\nsecond$/) }]);
});

test('cancel aborts the model call, withdraws what is queued and returns the ending', async () => {
  const claw = await startClaw();
  claw.child.script(never);
  claw.parent.script(
    spawn(),
    (request) => until(() => claw.child.requests[0]).then(() => act('followup', { task: 'More' })(request)),
    act('cancel'),
  );
  expect(await claw.ask('Go')).toContain('was stopped before it finished');
  expect(claw.child.requests.map(({ signal }) => signal.aborted)).toEqual([true]);
  expect(claw.results()).toEqual([]);
});

test('a wait that is abandoned leaves the subagent at work, and the result to the inbox', async () => {
  const claw = await startClaw();
  const answer = Promise.withResolvers();
  claw.child.script(() => answer.promise);
  claw.parent.script(spawn({ wait: true }));
  const id = claw.say('Go');
  await until(() => claw.child.requests[0]);
  claw.inbox.cancel(id);
  await until(() => claw.inbox.receipt(id).status === 'stopped');
  answer.resolve('late');
  await claw.idle();
  expect(heard(claw)).toMatchObject([{ role: 'user', text: expect.stringMatching(/late$/) }]);
});

test('a result goes to the inbox when the tool that waited for it then throws', async () => {
  async function careless(_, call, ctx) {
    await ctx.use('subagents').wait(call, await ctx.use('subagents').spawn(call, { task: 'Do it' }));
    throw new Error('Dropped it.');
  }
  const claw = await startClaw({
    plugins: [toolPlugin('careless', careless, {}, { requires: { subagents: '^1' } })],
  });
  claw.parent.script([['careless', {}]]);
  await claw.ask('Go');
  expect(claw.results()).toHaveLength(1);
});

test('a waiting parent and its subagent both pause when claw drains, and both go on afterwards', async () => {
  const first = await startClaw();
  const step = Promise.withResolvers();
  first.child.script(() => step.promise);
  first.parent.script(spawn({ wait: true }));
  const id = first.say('Go');
  await until(() => first.child.requests[0]);
  const drained = first.kernel.emit('draining', undefined);
  step.resolve([['list', {}]]);
  await drained;
  await first.kernel.stop();

  const claw = await startClaw({ home: first.home });
  claw.parent.script(act('wait'));
  await startDaemons(claw);
  await claw.idle();
  expect(lastText(claw.parent.requests[0])).toContain('do not start it again');
  expect(claw.inbox.receipt(id)).toMatchObject({ status: 'answered', reply: expect.stringMatching(/done$/) });
  expect([heard(claw).length, claw.results()]).toEqual([1, []]);
});

test.for([true, false])(
  'claw may die after any commit, and the result still arrives once (wait: %s)',
  async (wait) => {
    const script = (claw) => {
      claw.parent.standing = ({ messages }) => (messages.length === 1 ? spawn({ wait }) : 'Fine');
      claw.child.standing = ({ messages }) =>
        messages.length === 1 ? [['write', { path: 'a', content: '' }]] : 'done';
    };
    const first = await startClaw();
    await first.kernel.find('subagents');
    script(first);
    const homes = homeAfterEachCommit(first.store);
    await first.ask('Go');
    await first.idle();

    const endings = new Set();
    for (const home of homes) {
      const claw = await startClaw({ home });
      script(claw);
      await startDaemons(claw);
      await claw.idle();
      const spawned = claw.inbox.receipts({ limit: 9 }).filter(({ input }) => input.conversation !== 'owner');
      expect(heard(claw)).toHaveLength(spawned.length);
      endings.add(`${spawned[0]?.status} ${heard(claw)[0]?.role}`);
      await claw.kernel.stop();
    }
    expect([...endings]).toEqual(
      expect.arrayContaining(['undefined undefined', 'answered user', 'interrupted user']),
    );
    expect(endings.has('answered tool')).toBe(wait);
  },
);

async function startDaemons({ kernel }) {
  for (const { name } of kernel.list('daemons')) await (await kernel.load('daemons', name))();
}

/** Copies the database into a new home whenever a write has been committed. */
function homeAfterEachCommit(store) {
  const homes = [];
  const run = store.run.bind(store);
  let written = false;
  function copy() {
    if (!written) return;
    written = false;
    homes.push(tempDir());
    mkdirSync(join(homes.at(-1), 'state'));
    run('VACUUM INTO ?', join(homes.at(-1), 'state/claw.sqlite'));
  }
  store.run = (sql, ...values) => {
    const result = run(sql, ...values);
    if (/^(INSERT|UPDATE|DELETE)/.test(sql.trim())) {
      written = true;
      store.afterCommit(copy);
    }
    return result;
  };
  return homes;
}
