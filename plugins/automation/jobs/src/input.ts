// A run of a job is an input in the inbox, and so outlasts a crash as a message does.
import type { Address, Conversation, TaskInput } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import type { Firing, Job, Task } from './contract.ts';
import type { JobsContext } from './context.ts';
import { titleOf } from './entry.ts';

/** The `data` of a run's input. A run keeps to it, whatever becomes of its job. */
export interface RunData {
  run: Task;
  dueAt: number;
  firing?: Firing;
  /** The inputs of the attempts before this one. */
  earlier?: string[];
}

/** Throws if the job can never run. */
export function inputFor(ctx: JobsContext, given: Job, data: Omit<RunData, 'run'>): Omit<TaskInput, 'id'> {
  const { agent = given.agent, event, external, trusted, urgent } = data.firing ?? {};
  const job = agent === given.agent ? given : { ...given, agent, conversation: undefined };
  const { origin = 'automatic', limits, untrusted } = job.rights ?? {};
  return {
    kind: 'task',
    runner: 'job',
    data: { ...data, run: job.run } satisfies RunData,
    conversation: conversationOfRuns(ctx, job).id,
    origin: external ? 'external' : origin,
    limits,
    untrusted,
    encloses: (event !== undefined && !trusted) || undefined,
    text: job.run.text ?? titleOf(job),
    purpose: job.title ?? `the job "${oneLine(titleOf(job), 60)}"`,
    replyTo: destinationOf(ctx, job),
    quiet: true,
    // A reminder is on time even while a turn is running.
    mode: urgent || job.run.action === 'reminder' ? 'now' : undefined,
  };
}

export function destinationOf(ctx: JobsContext, { to, agent }: Job): Address | undefined {
  return to && 'owner' in to ? ctx.use('chat').preferredAddress(agent, to.channel) : to;
}

/** The id of the conversation that a job has to itself. Its pins are kept under it. */
export function ownConversationId({ id, agent, runsIn }: Job): string {
  return `${agent}/${runsIn?.name ?? `job/${id}`}`;
}

export function conversationOfRuns(ctx: JobsContext, job: Job): Conversation {
  const history = ctx.use('history');
  const { agent, run } = job;
  const parent = job.conversation
    ? history.conversation(job.conversation)
    : ctx.use('chat').conversation({ agent });
  if (!parent) throw new Error(`There is no conversation ${job.conversation}.`);
  if (parent.kind === 'subagent') throw new Error('A subagent cannot set up work for later.');
  if (parent.audience === 'shared' && run.action !== 'reminder')
    throw new Error('This chat can have only reminders.');

  if (run.action === 'reminder' || (run.action === 'turn' && run.context === 'main')) return parent;
  const { audience } = parent;
  const scratch = job.runsIn?.scratch;
  return history.open({
    id: ownConversationId(job),
    kind: 'task',
    agent,
    audience,
    parent: parent.id,
    scratch,
  });
}
