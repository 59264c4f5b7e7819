import { type FSWatcher, watch } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { Events, Receipt } from '@claw/core';
import { forAgent, messageOf, plural } from '@claw/core/lib';
import { isRemindable } from './machine.ts';
import { afterEnding, describeFault, type Pace, withFault } from './pace.ts';
import { openFiles, type GoalServices } from './services.ts';
import type { Binding } from './records.ts';
import { describeGoal } from './view.ts';

/** Lets an editor finish saving, and a burst of changes become one. */
const SETTLE_MS = 200;

/**
 * Wakes the agent while its goal has work to do. Whether a reminder is due follows from what is stored:
 * the goal, its pace, the task files and the inbox. So causes coalesce, and a crash loses none of them.
 */
export class Reminders {
  readonly #services: GoalServices;
  #isSending = false;
  #isCheckDue = false;
  #isSettling = false;
  #watchers: FSWatcher[] = [];

  constructor(services: GoalServices) {
    this.#services = services;
    services.ctx.defer(() => this.#stop());
    services.ctx.on('draining', () => this.#stop());
    services.store.onRestore('goals', () => {
      const detail = 'claw was restored from a backup, and more may have been done since that was made.';
      for (const binding of this.#listRemindable())
        this.#setPace(binding, withFault(binding.pace, { kind: 'restored', detail }), true);
    });
  }

  /** Only the gateway sends reminders. */
  start(): void {
    this.#isSending = true;
    this.checkSoon();
  }

  /** Has every goal checked, once whatever else follows from this moment is in the inbox. */
  checkSoon(): void {
    if (!this.#isSending || this.#isCheckDue) return;
    this.#isCheckDue = true;
    this.#services.ctx.spawn('reminders', async () => {
      await setImmediate();
      this.#isCheckDue = false;
      if (this.#isSending) this.#checkAll();
    });
  }

  noteEnding(receipt: Receipt): void {
    const { input, status } = receipt;
    // An ending with a chat has been told there, and whoever stopped a turn knows of it.
    const isUnheard = !input.replyTo && status !== 'stopped';
    for (const binding of input.kind === 'message' ? this.#listRemindable(input.conversation) : []) {
      // A failure or a retry in another topic is not the goal's, but an answer counts wherever it is given.
      if (input.conversation === binding.conversation || (status === 'answered' && input.text !== ''))
        this.#setPace(binding, afterEnding(binding.pace, receipt), isUnheard);
    }
    this.checkSoon();
  }

  /** `/stop` in any topic reaches the goal. */
  async noteStop({ conversation, onlyThere }: Events['stop']): Promise<void> {
    const { ctx, inbox } = this.#services;
    for (const binding of this.#listRemindable(conversation)) {
      if (onlyThere && binding.conversation !== conversation) continue;
      this.#setPace(binding, withFault(binding.pace, { kind: 'stopped', detail: 'You sent /stop.' }));
      if (binding.conversation === conversation) continue;
      for (const { input } of inbox.unfinished(binding.conversation))
        if (input.origin === 'automatic') inbox.cancel(input.id);
      await ctx.emit('stop', { conversation: binding.conversation });
    }
  }

  /** Counts an automatic turn, once. Returns false, and tells the owner, when the goal may have no more. */
  countTurn(binding: Binding, turn: string): boolean {
    const { pace, agent } = binding;
    if (pace.lastTurn === turn) return true;
    const allowed = pace.turns < forAgent(this.#services.ctx.config, agent).goalMaxTurns;
    const detail = `It has had ${plural(pace.turns, 'automatic turn')} in a row, which is the limit (goalMaxTurns).`;
    const next = allowed
      ? { ...pace, turns: pace.turns + 1, lastTurn: turn }
      : withFault(pace, { kind: 'capped', detail });
    this.#setPace(binding, next, true);
    return allowed;
  }

  #checkOnceSettled(): void {
    if (this.#isSettling) return;
    this.#isSettling = true;
    const { ctx } = this.#services;
    ctx.spawn('task files', async () => {
      await ctx.use('jobs').sleepUntil(Date.now() + SETTLE_MS, ctx.signal);
      this.#isSettling = false;
      this.checkSoon();
    });
  }

  #checkAll(): void {
    this.#closeWatchers();
    for (const binding of this.#listRemindable().filter(({ pace }) => !pace.fault)) {
      try {
        if (this.#isIdle(binding)) this.#remindIfDue(binding);
      } catch (error) {
        this.#services.ctx.log.warn(`${binding.goal.id} got no reminder: ${messageOf(error)}`);
        const { pace } = this.#services.records.current(binding.agent)!;
        this.#setPace(
          { ...binding, pace },
          withFault(pace, { kind: 'failed', detail: messageOf(error) }),
          true,
        );
      }
    }
  }

  #remindIfDue(binding: Binding): void {
    const { store, inbox } = this.#services;
    const { conversation, goal, limits } = binding;
    const { folder, tasks } = openFiles(this.#services, binding);
    const waiting = goal.state === 'waiting-tasks';
    if (waiting) {
      const changed = (): void => this.#checkOnceSettled();
      this.#watchers.push(folder.enter('tasks', (path) => watch(path, changed).on('error', changed)));
    }
    const tasksSeen = waiting ? tasks.fingerprint() : undefined;
    if (waiting && tasksSeen === binding.pace.tasksSeen) return;

    const id = `${goal.id}#${crypto.randomUUID()}`;
    store.transaction(() => {
      if (!this.countTurn(binding, id)) return;
      this.#setPace(binding, { ...binding.pace, tasksSeen });
      const text = reminderText(goal.id, waiting);
      inbox.accept({ id, conversation, origin: 'automatic', limits, text, purpose: describeGoal(binding) });
    });
  }

  #setPace(binding: Binding, pace: Pace, tell = false): void {
    const { store, records, outbox } = this.#services;
    const { fault } = pace;
    store.transaction(() => {
      records.amend(binding.agent, { pace });
      if (!tell || !fault || fault === binding.pace.fault) return;
      outbox.notifyOwner(
        crypto.randomUUID(),
        `Work on ${describeGoal(binding)} has stopped. ${describeFault(fault)}`,
      );
    });
    binding.pace = pace;
  }

  #isIdle({ conversation, directedBy }: Binding): boolean {
    const { inbox, subagents } = this.#services;
    const isDirected =
      directedBy &&
      (inbox.receipt(directedBy.turn)?.status === 'running' || subagents?.busy(directedBy.conversation));
    return !isDirected && inbox.unfinished(conversation).length === 0 && !subagents?.busy(conversation);
  }

  /** The goals that have work to do: all, or that of the agent with which the owner has this chat. */
  #listRemindable(chat?: string): Binding[] {
    const { records, host, history } = this.#services;
    const within = chat === undefined ? undefined : history.conversation(chat);
    const isOwnersChat = within?.audience === 'private' && within.kind === 'chat';
    return records
      .all()
      .filter(({ agent }) => chat === undefined || (isOwnersChat && agent === within.agent))
      .filter(({ agent, goal }) => isRemindable(goal) && host.agents().includes(agent));
  }

  #closeWatchers(): void {
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }

  #stop(): void {
    this.#isSending = false;
    this.#closeWatchers();
  }
}

function reminderText(goal: string, waiting: boolean): string {
  return [
    `Goal reminder: ${waiting ? `the tasks of ${goal} have changed` : `${goal} is active`}.`,
    'Load the `goals` skill unless you have it, and read the status with the `goal` tool.',
    'Stop if the goal is paused, completed or waiting for the owner. Otherwise report your progress, then',
    waiting ? 'check the tasks, and activate the goal if you can go on.' : 'go on with the work.',
    'Pause it if you are stuck. Nobody reads your reply, and this reminder grants no permission.',
  ].join(' ');
}
