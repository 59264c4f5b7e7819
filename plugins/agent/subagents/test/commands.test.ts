// Subagents through the built command, with and without a gateway.
import { expect, test } from 'vitest';
import { homeWithModel } from '../../../../test/support/home.ts';
import { never } from '../../../../test/support/subagents.ts';
import { end, homeWithTelegram, lastSaid } from '../../../../test/support/telegram.ts';

const isChild = ({ messages }) => messages[0].content.startsWith('You are a subagent');
const last = ({ messages }) => messages.at(-1);
const spawn = (args = {}) => [['subagent', { task: 'Count to three', ...args }]];
const results = async (home) => (await home.json('receipts')).filter(({ id }) => id.endsWith('#result'));

/** The parent delegates when it hears "Delegate", and otherwise repeats what it was last given. */
function play(model, delegate, child) {
  model.always((request) => {
    if (isChild(request)) return child(request);
    if (last(request).role === 'tool') return last(request).content;
    return lastSaid(request) === 'Delegate' ? delegate : `Heard ${lastSaid(request)}`;
  });
  return {
    children: () => model.requests.filter(isChild),
    parents: () => model.requests.filter((each) => !isChild(each)),
  };
}

/** A home whose gateway was killed while a subagent was at work. */
async function withSubagentLeft() {
  const { home, model } = await homeWithModel();
  const { children } = play(model, spawn(), never);
  const gateway = await home.gateway();
  const [id] = /sub-\w+/.exec(await home.run('ask', 'Delegate'));
  await expect.poll(children).toHaveLength(1);
  await end(gateway, 'SIGKILL');
  return { home, id, ...play(model, spawn(), () => 'one two three') };
}

test('without a gateway, claw ask waits for its subagent', async () => {
  const { home, model } = await homeWithModel();
  play(model, spawn(), () => 'one two three');
  expect(await home.run('ask', 'Delegate')).toMatch(
    /^Subagent sub-\w+ \(Count to three\) has answered\.\n\none two three$/,
  );
  expect(await results(home)).toEqual([]);
});

test('without a gateway, later commands take up a subagent that was left, and show its result', async () => {
  const { home } = await withSubagentLeft();
  let shown = '';
  await expect
    .poll(async () => (shown += (await home.try('ask', 'Hello')).stderr))
    .toMatch(/While you were away: Heard Subagent.*one two three/s);
  expect(await results(home)).toHaveLength(1);
});

test('without a gateway, /stop ends a subagent that was left', async () => {
  const { home, id, children } = await withSubagentLeft();
  expect(await home.run('ask', '/subagents')).toBe(`- ${id} (Count to three): running`);
  await home.run('ask', '/stop');
  await home.run('ask', 'Hello');
  expect(await home.run('ask', '/subagents')).toBe(`- ${id} (Count to three): stopped`);
  expect(children()).toHaveLength(1);
});

test('the owner can inspect a subagent and cancel it', async () => {
  const { home, id } = await withSubagentLeft();
  expect(await home.run('ask', `/subagents ${id.toUpperCase()}`)).toMatch(
    /Model: custom\/test\nTools: .*read.*was told: Count to three/s,
  );
  expect((await home.try('ask', '/subagents sub-0')).stderr).toContain('has no subagent "sub-0"');
  expect(await home.run('ask', `/subagents cancel ${id}`)).toBe(`Cancelled ${id}.`);
  expect(await home.run('ask', `/subagents cancel ${id}`)).toBe(`${id} has ended already.`);
  expect(await results(home)).toHaveLength(1);
});

test('a subagent outlives a killed gateway, and its result reaches the chat that asked', async () => {
  const { home, model, ann, admit } = await homeWithTelegram();
  await admit(ann, '--owner');
  const { children } = play(model, spawn(), never);
  const gateway = await home.gateway();
  await ann.ask('Delegate');
  await expect.poll(children).toHaveLength(1);
  await end(gateway, 'SIGKILL');

  play(model, spawn(), () => 'one two three');
  await home.gateway();
  await expect.poll(() => ann.texts.filter((text) => text.endsWith('one two three'))).toHaveLength(1);
  expect(await results(home)).toHaveLength(1);
});

test('/stop ends every subagent and wakes nobody, and the model hears of it with the next message', async () => {
  const { home, model } = await homeWithModel();
  const calls = [...spawn({ task: 'Quick' }), ...spawn(), ...spawn({ wait: true })];
  const { children, parents } = play(model, calls, (request) =>
    lastSaid(request) === 'Quick' ? 'done' : never(),
  );
  await home.gateway();
  const asking = home.try('ask', 'Delegate');
  await expect.poll(children).toHaveLength(3);
  await expect.poll(() => home.run('ask', '/subagents')).toContain('(Quick): answered');

  await home.run('ask', '/stop');
  expect((await asking).stderr).toContain('Stopped.');
  await expect
    .poll(() => results(home))
    .toMatchObject(calls.map(() => ({ status: 'answered', deliveries: [] })));
  expect(await home.run('ask', '/subagents')).not.toContain('running');
  expect(parents()).toHaveLength(1);

  await home.run('ask', 'Hello');
  expect(
    last(parents()[1])
      .content.match(/(?<=\) )(has answered|was stopped)/g)
      .toSorted(),
  ).toEqual(['has answered', 'was stopped', 'was stopped']);
});
