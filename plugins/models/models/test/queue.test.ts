import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { freezeTime, startGateway, until } from '../../../../test/support/automation.ts';
import { CallQueue } from '../src/call-queue.ts';

/** A gateway whose model answers the owner at once, and anyone else when the test lets it. */
async function crowded(guests: number, config = {}, home = '') {
  const claw = await startGateway({ config, home });
  const open = [];
  claw.standing = (request) =>
    request.turn.origin === 'owner'
      ? 'At your service.'
      : new Promise((resolve) => open.push(() => resolve('Hi.')));
  for (let guest = 0; guest < guests; guest++) {
    const { id } = claw.history.open({ id: `group-${guest}`, agent: 'main', audience: 'shared' });
    claw.inbox.accept({ id, conversation: id, origin: 'guest', text: id });
  }
  await until(() => claw.store.get('SELECT count(*) AS n FROM history_messages').n >= guests);
  return { claw, open, statusOf: (guest) => claw.inbox.receipt(`group-${guest}`).status };
}

test('when 300 groups speak, 12 calls run, the owner goes past them, and a stopped turn leaves at once', async () => {
  const { claw, open, statusOf } = await crowded(300);
  await claw.say('Hello?');
  await until(() => claw.texts().includes('At your service.'));
  expect(open).toHaveLength(12);

  claw.inbox.cancel('group-299');
  await until(() => statusOf(299) === 'stopped');
  open[0]();
  await until(() => statusOf(0) === 'answered');
  expect(open).toHaveLength(13);
});

test("a wait in the queue is not silence, and takes none of the turn's time", async () => {
  const { claw, open, statusOf } = await crowded(0, {
    modelCallsAtOnce: 1,
    modelIdleSeconds: 60,
    timeoutSeconds: 60,
  });
  freezeTime('2030-01-01T12:00Z');
  for (const guest of [0, 1, 2]) {
    const { id } = claw.history.open({ id: `group-${guest}`, agent: 'main', audience: 'shared' });
    claw.inbox.accept({ id, conversation: id, origin: 'guest', text: id });
  }
  for (const guest of [0, 1, 2]) {
    await until(() => open.length > guest);
    vi.advanceTimersByTime(50_000);
    open[guest]();
  }
  await claw.idle();
  expect([0, 1, 2].map(statusOf)).toEqual(['answered', 'answered', 'answered']);
});

test('a stopping claw leaves the queue to the next one', async () => {
  const { claw, open } = await crowded(5, { modelCallsAtOnce: 1 });
  await until(() => open.length > 0);
  const drained = claw.kernel.emit('draining', undefined);
  await setImmediate();
  open[0]();
  await drained;
  await claw.kernel.stop();
  expect(claw.requests).toHaveLength(1);

  const next = await startGateway({ home: claw.home });
  await next.idle();
  expect(next.requests).toHaveLength(4);
});

test('a crowd of subagents and a crowd of guests share the places, as do the conversations of each', async () => {
  const queue = new CallQueue(4);
  const running = [];
  const call = (kind, conversation) =>
    void queue
      .enter({ kind, conversation }, new AbortController().signal)
      .then((leave) => running.push({ conversation, leave }));
  for (let index = 0; index < 20; index++) call('own work', 'subagents');
  for (let index = 0; index < 20; index++) call('others', 'loud group');
  call('others', 'quiet group');
  const served = [];
  for (let index = 0; index < 9; index++) {
    await setImmediate();
    const { conversation, leave } = running.shift();
    served.push(conversation);
    leave();
  }
  expect(new Set(served).size).toBe(3);
});

test('whatever comes, ends or is stopped, the limit holds, no place idles and nobody is left waiting', async () => {
  const step = fc.tuple(fc.constantFrom('owner', 'own work', 'others', 'end', 'stop'), fc.nat(5));
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 8 }),
    fc.array(step, { size: 'medium' }),
    async (places, steps) => {
      const queue = new CallQueue(places);
      const [running, waiting] = [[], new Set<{ kind: string; stop: AbortController }>()];
      async function settle() {
        await setImmediate();
        const others = running.filter(({ kind }) => kind !== 'owner').length;
        const forOthers = places - Math.floor(places / 4);
        expect(running.length <= places && others <= forOthers).toBe(true);
        for (const { kind } of waiting)
          expect(running.length === places || (kind !== 'owner' && others === forOthers)).toBe(true);
      }
      for (const [kind, index] of steps) {
        if (kind === 'end') running.splice(index, 1)[0]?.leave();
        else if (kind === 'stop') [...waiting][index]?.stop.abort();
        else {
          const call = { kind, stop: new AbortController() };
          waiting.add(call);
          void queue
            .enter({ kind, conversation: `${index}` }, call.stop.signal)
            .then(
              (leave) => running.push({ kind, leave }),
              () => {},
            )
            .finally(() => waiting.delete(call));
        }
        await settle();
      }
      for (; running.length > 0; await settle()) running.pop().leave();
      expect(waiting.size).toBe(0);
    },
  );
  await fc.assert(property, { seed: 15, numRuns: 60 });
});
