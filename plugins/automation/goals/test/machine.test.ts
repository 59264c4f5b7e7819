import fc from 'fast-check';
import { expect, test } from 'vitest';
import { apply } from '../src/machine.ts';

const QUESTION = { question: 'Which?', impact: 'All', resume_when: 'One is named' };
const COMPLETE = { title: 'T', outcome: 'O', reason: 'R', summary: 'S' };
const ACTIONS = ['create', 'update', 'plan', 'wait', 'activate', 'pause', 'resume', 'complete', 'clear'];

const take = (goal, change, byOwner = true) =>
  apply(goal, change, { byOwner, at: 1, newId: `after ${goal?.id}` });

function attempt(goal, change, byOwner) {
  try {
    return take(goal, change, byOwner);
  } catch {
    return undefined;
  }
}

const active = take(undefined, { action: 'create', ...COMPLETE });
const IN_STATE = {
  active,
  tasks: take(active, { action: 'wait', until: 'tasks' }),
  user: take(active, { action: 'wait', ...QUESTION }),
  paused: take(active, { action: 'pause' }),
  completed: take(active, { action: 'complete', summary: 'S' }),
};

// From active, waiting for tasks, waiting for the user, paused and completed.
test.each([
  [{ action: 'create' }, 'active', '- - - - owner'],
  [{ action: 'update' }, undefined, 'owner owner owner owner -'],
  [{ action: 'plan' }, undefined, 'any any any - -'],
  [{ action: 'wait', until: 'tasks' }, 'waiting-tasks', 'any any owner owner -'],
  [{ action: 'wait', ...QUESTION, question: 'Another?' }, 'waiting-user', 'any any owner owner -'],
  [{ action: 'activate' }, 'active', 'any any owner - -'],
  [{ action: 'pause' }, 'paused', 'any any owner owner -'],
  [{ action: 'resume' }, 'active', '- - - owner -'],
  [{ action: 'complete' }, 'completed', 'any any owner owner -'],
  [{ action: 'clear' }, 'cleared', 'owner owner owner owner owner'],
])('%j is allowed only from its states and to its actors', (change, to, allowed) => {
  const who = Object.values(IN_STATE).map((goal) => {
    const given = { ...COMPLETE, id: goal.id, version: goal.version, ...change };
    const byOwner = attempt(goal, given, true);
    expect(byOwner?.state).toBe(byOwner && (to ?? goal.state));
    if (attempt(goal, given, false)) return 'any';
    return byOwner ? 'owner' : '-';
  });
  expect(who.join(' ')).toBe(allowed);
});

test('a change that lacks what it needs, or was made for another revision, is refused', () => {
  const { id, version } = IN_STATE.tasks;
  const activate = { action: 'activate', id, version, reason: 'Checked' };
  expect(() => take(IN_STATE.tasks, { ...activate, version: 1 })).toThrow('at version 2');
  expect(() => take(IN_STATE.tasks, { ...activate, id: 'other' })).toThrow('The goal is now');
  expect(() => take(IN_STATE.tasks, { action: 'activate', reason: ' ' })).toThrow(
    'needs id, version, reason',
  );
  expect(() => take(active, { action: 'wait', question: 'Q' })).toThrow('needs impact, resume_when');
  expect(() => take(active, { action: 'wait', until: 'tasks', question: 'Q' })).toThrow('takes no question');
  expect(() => take(active, { action: 'complete' })).toThrow('needs summary');
  expect(() => take(active, { action: 'update', title: 'é'.repeat(513) })).toThrow('1 KiB');
});

test('asking the same question again, and activating an active goal, change nothing', () => {
  expect(take(IN_STATE.user, { action: 'wait', ...QUESTION }, false)).toBe(IN_STATE.user);
  expect(take(active, { action: 'activate', id: active.id, version: 1, reason: 'R' }, false)).toBe(active);
});

const step = fc.record({
  action: fc.constantFrom(...ACTIONS),
  extra: fc.constantFrom(
    { until: 'tasks' },
    QUESTION,
    { ...QUESTION, question: 'Other?' },
    { byOwner: true },
  ),
  stale: fc.constantFrom(0, 0, 0, 1),
  byOwner: fc.boolean(),
});

test('no automatic input releases a wait for the user or a pause, and nothing overwrites unfinished work', () => {
  const reached = new Set();
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    let goal = active;
    for (const { action, extra, stale, byOwner } of steps) {
      const before = Object.freeze(goal);
      const change = { ...COMPLETE, title: `T${goal.version}`, id: goal.id, version: goal.version - stale };
      goal = attempt(before, { action, ...change, ...extra }, byOwner) ?? before;
      reached.add(`${before.state} ${action} ${byOwner}`);

      if (goal.id !== before.id) {
        expect([byOwner, ['completed', 'cleared'].includes(before.state), goal.version]).toEqual([
          true,
          true,
          1,
        ]);
      } else if (goal !== before) {
        expect([stale, goal.version]).toEqual([0, before.version + 1]);
      }
      if (byOwner) continue;
      expect([goal.title, goal.outcome]).toEqual([before.title, before.outcome]);
      expect(goal.state === 'cleared').toBe(before.state === 'cleared');
      if (before.state === 'active' || before.state === 'waiting-tasks') continue;
      expect([goal.state, goal.asked]).toEqual([before.state, before.asked]);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
  // Every action was tried in each of the six states, by both kinds of requester.
  expect(reached.size).toBe(6 * ACTIONS.length * 2);
});
