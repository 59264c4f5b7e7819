import type { Rights, Turn } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { limitsOf } from '@claw/core/lib/rights';
import { apply, type Change, type Goal, isRemindable, NO_GOAL } from './machine.ts';
import { isOwnersWord } from './pace.ts';
import { openFiles, type GoalServices } from './services.ts';
import type { Binding } from './records.ts';
import type { Reminders } from './reminders.ts';

/** Who acts on a goal. Without a turn it is the owner, at the command line. */
export interface Requester {
  agent: string;
  turn?: Turn;
  rights?: Rights;
}

export function requesterOf(turn: Turn, rights: Rights): Requester {
  const { agent, audience } = turn.conversation;
  if (audience !== 'private')
    throw new Error("Goals are reached only from the owner's private conversation.");
  return { agent, turn, rights };
}

/** It comes from the turn's inputs, so nothing that the model says can claim it. */
export function isOwner({ turn }: Requester): boolean {
  return turn?.inputs.every(isOwnersWord) ?? true;
}

/** Stores each change of a goal together with its history. */
export class Goals {
  readonly #services: GoalServices;
  readonly #reminders: Reminders;

  constructor(services: GoalServices, reminders: Reminders) {
    this.#services = services;
    this.#reminders = reminders;
  }

  current({ agent }: Requester): Binding {
    const binding = this.#services.records.current(agent);
    if (!binding) throw new Error(NO_GOAL);
    return binding;
  }

  /** What a change would make of the goal. Throws as `change` would, and stores nothing. */
  preview(requester: Requester, change: Change): Goal {
    const moment = {
      byOwner: isOwner(requester),
      at: Date.now(),
      newId: `goal-${crypto.randomUUID().slice(-10)}`,
    };
    return apply(this.#services.records.current(requester.agent)?.goal, change, moment);
  }

  /** Returns false when there was nothing to change. `alongside` commits with the change, or undoes it. */
  change(requester: Requester, change: Change, alongside?: (binding: Binding) => void): boolean {
    const { store, records } = this.#services;
    const before = records.current(requester.agent);
    const goal = this.preview(requester, change);
    if (goal.id === before?.goal.id && goal.version === before.goal.version) return false;

    const binding = change.action === 'create' ? this.#bind(requester, goal) : { ...before!, goal };
    if (isRemindable(goal) && !isRemindable(before?.goal)) binding.pace = { turns: 0 };
    const { turn } = requester;
    if (turn && turn.conversation.id !== binding.conversation)
      binding.directedBy = { conversation: turn.conversation.id, turn: turn.id };
    if (change.action === 'wait')
      binding.pace.tasksSeen = openFiles(this.#services, binding).tasks.fingerprint();
    store.transaction(() => {
      records.save(binding);
      const origin = requester.turn?.origin ?? 'owner';
      records.record(requester.agent, { action: change.action, origin, byOwner: isOwner(requester), goal });
      alongside?.(binding);
    });
    this.#reminders.checkSoon();
    return true;
  }

  /** Resumes a paused goal, or lifts the fault that holds up any other. */
  resume(requester: Requester, change: Omit<Change, 'action'> = {}): void {
    const binding = this.current(requester);
    if (!isOwner(requester) || !isRemindable(binding.goal) || !binding.pace.fault)
      return void this.change(requester, { ...change, action: 'resume' });
    this.#services.records.amend(requester.agent, { pace: { turns: 0 } });
    this.#reminders.checkSoon();
  }

  #bind({ agent, rights }: Requester, goal: Goal): Binding {
    const conversation = this.#services.chat.conversation({
      agent,
      topic: `Goal: ${oneLine(goal.title, 60)}`,
    }).id;
    openFiles(this.#services, { agent, goal }).folder.enter('tasks', () => undefined);
    return {
      agent,
      conversation,
      goal,
      pace: { turns: 0 },
      limits: rights && !rights.mayAsk ? limitsOf(rights) : undefined,
    };
  }
}
