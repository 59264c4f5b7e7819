import type { Call, Shape, ToolResult } from '@claw/core';
import { isInside } from '@claw/core/lib';
import { delegate, workOnTasks } from './delegation.ts';
import { type Requester, requesterOf, type Goals, isOwner } from './goals.ts';
import { type Change, expectOpen, expectRevision, required } from './machine.ts';
import type manifest from './manifest.ts';
import { openFiles, type GoalServices } from './services.ts';
import { appendReport } from './progress.ts';
import type { Binding } from './records.ts';
import type { Reminders } from './reminders.ts';
import {
  CLEARED,
  describeHalt,
  describeHistory,
  describeStatus,
  MAX_SHOWN_REVISIONS,
  readStatus,
} from './view.ts';

export type Args = Shape<typeof manifest.contributes.tools.goal, 'parameters'>;

/** @limit The plan of a goal. */
const MAX_PLAN_BYTES = 64 * 1024;

/** The `goal` tool. */
export class GoalTool {
  readonly #services: GoalServices;
  readonly #goals: Goals;
  readonly #reminders: Reminders;

  constructor(services: GoalServices, goals: Goals, reminders: Reminders) {
    this.#services = services;
    this.#goals = goals;
    this.#reminders = reminders;
  }

  async run(given: Args, call: Call): Promise<string | ToolResult> {
    const requester = requesterOf(call.turn, call.rights);
    // Models often send an empty string for an argument that they mean to leave out.
    const args = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== '')) as Args;
    if (writes(args)) this.#expectWritable(requester, call);
    return call.turn.conversation.kind === 'subagent'
      ? workOnTasks(this.#services, args, call)
      : this.#act(requester, args, call);
  }

  async #act(requester: Requester, args: Args, call: Call): Promise<string | ToolResult> {
    const { action } = args;
    switch (action) {
      case 'status':
        return args.task_id ? this.#showTask(requester, args.task_id) : this.#status(requester);
      case 'history':
        return describeHistory(this.#services.records.history(requester.agent, MAX_SHOWN_REVISIONS));
      case 'plan':
        return this.#plan(requester, args);
      case 'task':
        return this.#saveTask(requester, args);
      case 'report':
        return this.#report(requester, args);
      case 'delegate':
        return this.#delegate(requester, args, call);
      case 'resume':
        this.#goals.resume(requester, args);
        return this.#status(requester).text;
      default:
        return this.#change(requester, { ...args, action }, call);
    }
  }

  #status(requester: Requester): ToolResult {
    const status = readStatus(this.#services, this.#goals.current(requester));
    return { text: describeStatus(status, this.#services.host), failed: status.problems.length > 0 };
  }

  #showTask(requester: Requester, id: string): string {
    return JSON.stringify(openFiles(this.#services, this.#goals.current(requester)).tasks.get(id));
  }

  async #change(requester: Requester, change: Change, call: Call): Promise<string> {
    if (change.action === 'create' || change.action === 'update') {
      const { title, outcome, criteria } = this.#goals.preview(requester, change);
      const detail = [title, outcome, ...criteria].join('\n');
      await this.#services.policy.confirm(call, {
        action: 'set this goal',
        detail,
      });
    }
    if (change.action === 'complete') this.#expectTasksSettled(requester);
    let told = false;
    const changed = this.#goals.change(requester, change, (binding) => {
      if (change.action !== 'update') told = this.#tellOwner(binding, call);
    });
    if (!changed) return 'The goal is in that state already, so nothing changed.';
    if (change.action === 'clear') return CLEARED;
    return (
      this.#status(requester).text + (told ? '\n\nThe owner has been sent this, so do not repeat it.' : '')
    );
  }

  #expectTasksSettled(requester: Requester): void {
    const binding = this.#goals.current(requester);
    // The tasks of a paused goal cannot change, and only its owner can complete it.
    if (binding.goal.state === 'paused') return;
    const open = openFiles(this.#services, binding)
      .tasks.all()
      .filter(({ status }) => status !== 'completed' && status !== 'cancelled');
    if (open.length === 0) return;
    const list = open.map(({ id, status, version }) => `${id} (${status}, version ${version})`).join(', ');
    throw new Error(`The goal is not complete while tasks are open: ${list}. Finish or cancel each first.`);
  }

  /** Where the owner is speaking, or else in their private chat. */
  #tellOwner(binding: Binding, { turn }: Call): boolean {
    const text = describeHalt(binding);
    if (!text) return false;
    const key = `${binding.goal.id}.${binding.goal.version}`;
    if (turn.inputs.some(({ attended, replyTo }) => attended && replyTo)) turn.say(key, { text });
    else this.#services.outbox.notifyOwner(key, text);
    return true;
  }

  #plan(requester: Requester, { id, version, content }: Args): string {
    const { folder } = openFiles(this.#services, this.#goals.current(requester));
    if (content === undefined) return folder.read('plan.md') ?? 'The goal has no plan yet.';
    if (Buffer.byteLength(content) > MAX_PLAN_BYTES) throw new Error('The plan is over the limit of 64 KiB.');
    this.#goals.change(requester, { action: 'plan', id, version }, () => folder.write('plan.md', content));
    return `The plan is saved, and the goal is at version ${this.#goals.current(requester).goal.version}.`;
  }

  #saveTask(requester: Requester, args: Args): string {
    const { task_id, version } = required(args, 'task_id', 'version');
    const { title, description, status, worker, depends_on, summary, evidence } = args;
    const { tasks } = openFiles(this.#services, this.#open(requester, { id: args.id }));
    const task = tasks.save(task_id, version, {
      title,
      description,
      status,
      worker,
      depends_on,
      summary,
      evidence,
    });
    return `Task ${task.id} is ${task.status}, at version ${task.version}.`;
  }

  #report(requester: Requester, args: Args): string {
    const binding = this.#open(requester, args);
    const head = { version: binding.goal.version, ...required(args, 'progress', 'summary') };
    const { completed, evidence, blockers, next_steps } = args;
    const { folder } = openFiles(this.#services, binding);
    const at = new Date().toISOString();
    appendReport(folder, { format: 1, at, ...head, completed, evidence, blockers, next_steps });
    return 'The report is saved.';
  }

  /** A subagent's result starts a turn, so delegating counts against the cap as a reminder does. */
  #delegate(requester: Requester, args: Args, call: Call): Promise<string> {
    const binding = this.#open(requester, args);
    if (!isOwner(requester) && !this.#reminders.countTurn(binding, call.turn.id))
      throw new Error(
        'The goal has had all of its automatic turns, and the owner has been told. End your turn.',
      );
    return delegate(this.#services, binding, args, call);
  }

  #open(requester: Requester, expected: Pick<Change, 'id' | 'version'>): Binding {
    const binding = this.#goals.current(requester);
    expectRevision(binding.goal, expected);
    expectOpen(binding.goal);
    return binding;
  }

  /** The tool writes no file that the turn could not write itself. */
  #expectWritable(requester: Requester, { rights }: Call): void {
    const { path } = openFiles(this.#services, this.#goals.current(requester)).folder;
    const holders = rights.folders.filter((folder) => isInside(folder.path, path));
    const [deepest] = holders.toSorted((a, b) => b.path.length - a.path.length);
    if (!deepest?.write)
      throw new Error("This turn may not write in the workspace, where the goal's files are.");
  }
}

function writes({ action, content }: Args): boolean {
  return action === 'plan' ? content !== undefined : ['task', 'report', 'delegate'].includes(action);
}
