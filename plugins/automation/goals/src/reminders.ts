import { type FSWatcher, watch } from 'node:fs';
import type { Receipt } from '@claw/core';
import { forAgent, messageOf, plural } from '@claw/core/lib';
import { isRemindable } from './machine.ts';
import { afterEnding, describeFault, type Pace, withFault } from './pace.ts';
import { filesOf, type Parts } from './parts.ts';
import type { Binding } from './records.ts';
import { nameOf } from './view.ts';

/** Lets an editor finish saving, and a burst of changes become one. */
const SETTLE_MS = 200;
/** How many endings a process makes up for, if others passed while the plugin was not running. */
const MAX_MISSED = 20;

/**
 * Wakes the agent while its goal has work to do. Whether a reminder is due follows from what is stored:
 * the goal, its pace, the task files and the inbox. So causes coalesce, and a crash loses none of them.
 */
export class Reminders {
  readonly #parts: Parts;
  #sending = false;
  #timer?: NodeJS.Timeout;
  #watchers: FSWatcher[] = [];

  constructor(parts: Parts) {
    this.#parts = parts;
    const { ctx } = parts;
    ctx.add('listeners', 'goal-turns', ({ input }) => this.#ended(input.conversation));
    ctx.defer(() => this.#halt());
    ctx.on('draining', () => this.#halt());
    ctx.add('listeners', 'goal-stop', ({ conversation }) => {
      for (const binding of this.#remindable().filter((each) => each.conversation === conversation))
        this.#setPace(binding, withFault(binding.pace, { kind: 'stopped', detail: 'You sent /stop.' }));
    });
    for (const binding of this.#remindable()) this.#takeEndings(binding);
    parts.store.onRestore('goals', () => {
      const detail = 'claw was restored from a backup, and more may have been done since that was made.';
      for (const binding of this.#remindable())
        this.#setPace(binding, withFault(binding.pace, { kind: 'restored', detail }), true);
    });
  }

  /** Only the gateway sends reminders. */
  start(): void {
    this.#sending = true;
    this.look();
  }

  /** Has every goal looked at soon, once whatever else follows from this moment is in the inbox. */
  look(delayMs = 0): void {
    const sweep = (): void => this.#parts.ctx.spawn('reminders', async () => this.#sweep());
    if (this.#sending) this.#timer ??= setTimeout(sweep, delayMs);
  }

  /** The pace of a goal that the owner has just set going. */
  freshPace({ conversation }: Binding): Pace {
    return { turns: 0, cursor: this.#latest(conversation).find(hasEnded)?.input.id };
  }

  /** Counts an automatic turn, once. Returns false, and tells the owner, when the goal may have no more. */
  spend(binding: Binding, turn: string): boolean {
    const { pace, agent } = binding;
    if (pace.lastTurn === turn) return true;
    const allowed = pace.turns < forAgent(this.#parts.ctx.config, agent).goalMaxTurns;
    const detail = `It has had ${plural(pace.turns, 'automatic turn')} in a row, which is the limit (goalMaxTurns).`;
    const next = allowed
      ? { ...pace, turns: pace.turns + 1, lastTurn: turn }
      : withFault(pace, { kind: 'capped', detail });
    this.#setPace(binding, next, true);
    return allowed;
  }

  #ended(conversation: string): void {
    for (const binding of this.#remindable()) {
      if (binding.conversation === conversation) this.#takeEndings(binding);
      this.look();
    }
  }

  #takeEndings(binding: Binding): void {
    const latest = this.#latest(binding.conversation);
    const seen = latest.findIndex(({ input }) => input.id === binding.pace.cursor);
    for (const receipt of latest.slice(0, seen === -1 ? undefined : seen).toReversed()) {
      if (!hasEnded(receipt)) return;
      // An ending with a chat has been told there, and whoever stopped a turn knows of it.
      const unheard = !receipt.input.replyTo && receipt.status !== 'stopped';
      this.#setPace(binding, afterEnding(binding.pace, receipt), unheard);
    }
  }

  #sweep(): void {
    this.#release();
    for (const binding of this.#remindable().filter(({ pace }) => !pace.fault)) {
      try {
        if (this.#isIdle(binding)) this.#consider(binding);
      } catch (error) {
        this.#parts.ctx.log.warn(`${binding.goal.id} got no reminder: ${messageOf(error)}`);
        const { pace } = this.#parts.records.current(binding.agent)!;
        this.#setPace(
          { ...binding, pace },
          withFault(pace, { kind: 'failed', detail: messageOf(error) }),
          true,
        );
      }
    }
  }

  #consider(binding: Binding): void {
    const { store, inbox } = this.#parts;
    const { conversation, goal, limits } = binding;
    const { folder, tasks } = filesOf(this.#parts, binding);
    const waiting = goal.state === 'waiting-tasks';
    if (waiting) {
      const changed = (): void => this.look(SETTLE_MS);
      this.#watchers.push(folder.enter('tasks', (path) => watch(path, changed).on('error', changed)));
    }
    const tasksSeen = waiting ? tasks.fingerprint() : undefined;
    if (waiting && tasksSeen === binding.pace.tasksSeen) return;

    const id = `${goal.id}#${crypto.randomUUID()}`;
    store.transaction(() => {
      if (!this.spend(binding, id)) return;
      this.#setPace(binding, { ...binding.pace, tasksSeen });
      const text = reminderText(goal.id, waiting);
      inbox.accept({ id, conversation, origin: 'automatic', limits, text, purpose: nameOf(binding) });
    });
  }

  #setPace(binding: Binding, pace: Pace, tell = false): void {
    const { store, records, outbox } = this.#parts;
    const { fault } = pace;
    store.transaction(() => {
      records.amend(binding.agent, { pace });
      if (!tell || !fault || fault === binding.pace.fault) return;
      outbox.notifyOwner(
        crypto.randomUUID(),
        `Work on ${nameOf(binding)} has stopped. ${describeFault(fault)}`,
      );
    });
    binding.pace = pace;
  }

  #isIdle({ conversation }: Binding): boolean {
    const { inbox, subagents } = this.#parts;
    return inbox.unfinished(conversation).length === 0 && !subagents?.busy(conversation);
  }

  /** The model's inputs, newest first. */
  #latest(conversation: string): Receipt[] {
    const { inbox } = this.#parts;
    const limit = inbox.unfinished(conversation).length + MAX_MISSED;
    return inbox.receipts({ conversation, kind: 'message', limit });
  }

  #remindable(): Binding[] {
    const { records, host } = this.#parts;
    return records.all().filter(({ agent, goal }) => isRemindable(goal) && host.agents().includes(agent));
  }

  #release(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }

  #halt(): void {
    this.#sending = false;
    this.#release();
  }
}

function hasEnded({ status }: Receipt): boolean {
  return status !== 'pending' && status !== 'running';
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
