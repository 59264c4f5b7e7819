// The states of a goal and the ways between them. Nothing here reads or writes anything.

export type State = 'active' | 'waiting-tasks' | 'waiting-user' | 'paused' | 'completed' | 'cleared';

export interface Question {
  question: string;
  /** What is held up until it is answered. */
  impact: string;
  /** What kind of answer lets the work go on. */
  resume_when: string;
}

export interface Brief {
  title: string;
  outcome: string;
  criteria: string[];
}

export interface Goal extends Brief {
  id: string;
  state: State;
  version: number;
  createdAt: number;
  updatedAt: number;
  /** Why it is in this state. Of a completed goal, the summary. */
  reason?: string;
  asked?: Question;
}

/** A change that names an `id` or a `version` applies only to that very revision. */
export interface Change extends Partial<Brief>, Partial<Question> {
  action: 'create' | 'update' | 'plan' | 'wait' | 'activate' | 'pause' | 'resume' | 'complete' | 'clear';
  id?: string;
  version?: number;
  until?: 'user' | 'tasks';
  reason?: string;
  summary?: string;
}

export interface Moment {
  /** The host has found that the owner is behind this change. */
  byOwner: boolean;
  at: number;
  /** For a goal that is created now. */
  newId: string;
}

export const STATES: Record<State, string> = {
  active: 'active',
  'waiting-tasks': 'waiting for its tasks',
  'waiting-user': 'waiting for the owner',
  paused: 'paused',
  completed: 'completed',
  cleared: 'cleared',
};

const REMINDABLE: State[] = ['active', 'waiting-tasks'];
const OPEN: State[] = [...REMINDABLE, 'waiting-user'];
const UNFINISHED: State[] = [...OPEN, 'paused'];

/** The states in which any turn may take each action, and those in which the owner may. */
const RULES: Record<Change['action'], { anyone: State[]; owner: State[] }> = {
  create: { anyone: [], owner: ['completed', 'cleared'] },
  update: { anyone: [], owner: UNFINISHED },
  plan: { anyone: OPEN, owner: OPEN },
  wait: { anyone: REMINDABLE, owner: UNFINISHED },
  activate: { anyone: REMINDABLE, owner: OPEN },
  pause: { anyone: REMINDABLE, owner: UNFINISHED },
  resume: { anyone: [], owner: ['paused'] },
  complete: { anyone: REMINDABLE, owner: UNFINISHED },
  clear: { anyone: [], owner: [...UNFINISHED, 'completed'] },
};

const MAX_TITLE_BYTES = 1024;
const MAX_GOAL_BYTES = 64 * 1024;

export const NO_GOAL =
  'There is no goal. The owner starts one with `/goal create TEXT`, or by asking for one.';

export const isRemindable = (goal?: Goal): boolean => !!goal && REMINDABLE.includes(goal.state);
export const isUnfinished = (goal: Goal): boolean => UNFINISHED.includes(goal.state);

/** Returns the next revision, or `goal` itself when nothing changes. Throws what stands in the way. */
export function apply(goal: Goal | undefined, change: Change, { byOwner, at, newId }: Moment): Goal {
  if (change.action === 'create') {
    permit(goal?.state ?? 'cleared', change, byOwner);
    const fresh = { id: newId, state: 'active', version: 1, createdAt: at, updatedAt: at } as const;
    const { title, outcome } = required(change, 'title', 'outcome');
    return bounded({ ...fresh, title, outcome, criteria: change.criteria ?? [] });
  }
  if (!goal || goal.state === 'cleared') throw new Error(NO_GOAL);
  expectRevision(goal, change);
  if (asksAgain(goal, change)) return goal;
  permit(goal.state, change, byOwner);
  const effect = effectOf(change);
  if (change.action === 'activate' && goal.state === 'active') return goal;
  return bounded({ ...goal, ...effect, version: goal.version + 1, updatedAt: at });
}

export function expectRevision(goal: Goal, { id = goal.id, version = goal.version }: Partial<Change>): void {
  if (id === goal.id && version === goal.version) return;
  throw new Error(
    `The goal is now ${goal.id} at version ${goal.version}. Read its status, and decide again.`,
  );
}

/** Tasks and reports change only while the plan may. */
export function expectOpen({ state }: Goal): void {
  if (!OPEN.includes(state)) throw new Error(`The goal is ${state}, so its tasks and reports cannot change.`);
}

/** Returns the named fields, and throws if any is missing or blank. */
export function required<Given extends { action: string }, Key extends keyof Given & string>(
  given: Given,
  ...keys: Key[]
): { [K in Key]-?: NonNullable<Given[K]> } {
  const missing = keys.filter((key) => String(given[key] ?? '').trim() === '');
  if (missing.length > 0) throw new Error(`"${given.action}" needs ${missing.join(', ')}.`);
  return Object.fromEntries(keys.map((key) => [key, given[key]])) as never;
}

function permit(state: State, { action }: Change, byOwner: boolean): void {
  const { anyone, owner } = RULES[action];
  if (!owner.includes(state)) {
    throw new Error(
      action === 'create'
        ? `The current goal is ${STATES[state]}. It must be completed or cleared before another starts.`
        : `"${action}" does not apply to a goal that is ${STATES[state]}.`,
    );
  }
  if (byOwner || anyone.includes(state)) return;
  throw new Error(
    `Only the owner can allow "${action}" now, and this turn does not come from their own words alone. ` +
      'Leave the goal as it is until they write, or use /goal.',
  );
}

function asksAgain({ asked }: Goal, change: Change): boolean {
  if (!asked || change.action !== 'wait' || change.until === 'tasks') return false;
  return Object.entries(asked).every(([key, text]) => change[key as keyof Question] === text);
}

function effectOf(change: Change): Partial<Goal> {
  const enter = (state: State, reason = change.reason): Partial<Goal> => ({
    state,
    reason,
    asked: undefined,
  });
  switch (change.action) {
    case 'update': {
      const keys = (['title', 'outcome'] as const).filter((key) => change[key] !== undefined);
      if (keys.length === 0 && !change.criteria)
        throw new Error('"update" needs title, outcome or criteria.');
      return { ...required(change, ...keys), ...(change.criteria && { criteria: change.criteria }) };
    }
    case 'wait':
      if (change.until !== 'tasks')
        return { ...enter('waiting-user'), asked: required(change, 'question', 'impact', 'resume_when') };
      if (change.question || change.impact || change.resume_when)
        throw new Error(
          'A wait for tasks takes no question, impact or resume_when. To ask, wait for the user.',
        );
      return enter('waiting-tasks');
    case 'activate':
      return enter('active', required(change, 'id', 'version', 'reason').reason);
    case 'resume':
      return enter('active');
    case 'pause':
      return enter('paused');
    case 'complete':
      return enter('completed', required(change, 'summary').summary);
    case 'clear':
      return enter('cleared');
    default:
      return {};
  }
}

function bounded(goal: Goal): Goal {
  if (Buffer.byteLength(goal.title) > MAX_TITLE_BYTES)
    throw new Error('The title is over the limit of 1 KiB.');
  // The state and its reason have room of their own, so that a full goal can still be paused.
  const parts = [
    [goal.outcome, goal.criteria],
    [goal.reason, goal.asked],
  ];
  if (parts.some((part) => Buffer.byteLength(JSON.stringify(part)) > MAX_GOAL_BYTES))
    throw new Error('That text is over the limit of 64 KiB. Put the details in a file.');
  return goal;
}
