import { inlinePlugin } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { startGateway } from '../../../../test/support/automation.ts';

/** Runs one task in a conversation of its own, and returns what the owner's chat and its history then hold. */
async function runTask(runner) {
  const manifest = { api: '*', requires: { chat: '*' }, contributes: { taskRunners: { news: {} } } };
  const news = inlinePlugin('news', manifest, (ctx) =>
    ctx.add('taskRunners', 'news', async (turn, input) => runner(turn, input, ctx.use('chat'))),
  );
  const claw = await startGateway({ plugins: [news] });
  const replyTo = (await claw.kernel.find('chat')).ownerAddress('main');
  const spec = { kind: 'task', id: 'main/news', parent: 'main/owner', agent: 'main', audience: 'private' };
  const conversation = claw.history.open(spec).id;
  claw.inbox.accept({
    kind: 'task',
    runner: 'news',
    id: 'run',
    conversation,
    origin: 'automatic',
    text: '',
    replyTo,
  });
  await claw.inbox.ended('run');
  await claw.idle();
  return {
    sent: claw.texts(),
    notes: claw.history.since(0, 9, 'main/owner').map(({ message }) => message.note),
  };
}

const onceEach = { sent: ['It rains.'], notes: [expect.stringMatching(/unprompted.*\n> It rains\.$/)] };

test("a task's reply joins the history of the chat that gets it", async () => {
  expect(await runTask((turn) => turn.finish({ status: 'answered', text: 'It rains.' }))).toEqual(onceEach);
});

test('what a task announces itself is sent and recorded once', async () => {
  const result = await runTask((turn, { replyTo }, chat) => {
    chat.announce({ id: 'rain', turn, to: replyTo, text: 'It rains.' });
    turn.finish({ status: 'answered', text: 'It rains.', posted: true });
  });
  expect(result).toEqual(onceEach);
});

test('a task with nothing to say leaves no trace in the chat', async () => {
  const result = await runTask((turn) => turn.finish({ status: 'answered', text: 'HEARTBEAT_OK' }));
  expect(result).toEqual({ sent: [], notes: [] });
});
