// Hands named tasks to a subagent, and keeps that subagent's `goal` tool to them.
import type { Call, ToolSpec } from '@claw/core';
import { isUnfinished, required } from './machine.ts';
import { openFiles, type GoalServices } from './services.ts';
import type { Binding } from './records.ts';
import { TASK_STATUSES } from './tasks.ts';
import type { Args } from './tool.ts';

const SUBAGENTS_TOOL: ToolSpec = {
  name: 'goal',
  description: 'Read the tasks that you were given (status), or update one of them (task).',
  parameters: {
    type: 'object',
    required: ['action'],
    properties: {
      action: { type: 'string', enum: ['status', 'task'] },
      task_id: { type: 'string' },
      version: { type: 'integer', description: "The task's version as you last read it" },
      status: { type: 'string', enum: TASK_STATUSES },
      summary: { type: 'string' },
      evidence: { type: 'array', items: { type: 'string' }, description: 'What shows that it is done' },
    },
  },
};

export async function delegate(
  services: GoalServices,
  binding: Binding,
  args: Args,
  call: Call,
): Promise<string> {
  const { subagents, records } = services;
  if (!subagents || !call.tools.some(({ name }) => name === 'subagent'))
    throw new Error('This turn cannot start subagents. Do the tasks yourself.');
  const { task_ids, content } = required(args, 'task_ids', 'content');
  const ids = [...new Set(task_ids)];
  const { tasks } = openFiles(services, binding);
  for (const id of ids) tasks.get(id);

  const tools = call.tools.map((tool) => (tool.name === 'goal' ? SUBAGENTS_TOOL : tool));
  const worker = await subagents.spawn(
    { ...call, tools },
    {
      task: content,
      label: ids.join(', '),
      tools: args.tools?.length ? args.tools : undefined,
      skills: args.skills,
      moreTools: ['goal'],
      prompt:
        `You were given these tasks of a goal: ${ids.join(', ')}. Read them with the \`goal\` tool. Before you ` +
        'report, set each to completed or blocked there, with a summary and evidence.',
    },
  );
  records.delegate(worker, binding.goal.id, ids);
  for (const id of ids) tasks.save(id, tasks.get(id).version, { worker, status: 'in_progress' });
  return `Subagent ${worker} is at work on ${ids.join(', ')}. Its result arrives as a message after your turn.`;
}

/** The grant holds through waits and pauses, and ends with the goal. */
export function workOnTasks(services: GoalServices, args: Args, { turn }: Call): string {
  const { records } = services;
  const { agent, id: subagent } = turn.conversation;
  const binding = records.current(agent);
  const given = binding && isUnfinished(binding.goal) && records.delegated(subagent, binding.goal.id);
  if (!given) throw new Error('You have no tasks of a goal that is under way.');

  const { tasks } = openFiles(services, binding);
  if (args.action === 'status') return JSON.stringify(given.map((id) => tasks.get(id)));
  const { action, task_id, version } = required(args, 'action', 'task_id', 'version');
  if (action !== 'task' || !given.includes(task_id))
    throw new Error(`You may only update ${given.join(', ')}.`);

  const { status, summary, evidence } = args;
  return JSON.stringify(tasks.save(tasks.get(task_id).id, version, { status, summary, evidence }));
}
