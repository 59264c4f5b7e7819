import type { AgentRename } from '@claw/agents';
import type { JobsParts } from './parts.ts';

/** Has an agent's jobs follow it. Those of an agent that is removed are paused. */
export function renameAgent({ table, log }: JobsParts, rename: AgentRename): void {
  const { from, to, isRemoval } = rename;
  rename.movePaths('jobs_entries', 'entry', 'state');
  rename.movePaths('jobs_pins', 'path');
  rename.moveNames('jobs_pins', 'conversation');

  for (const entry of table.withHidden().filter(({ job }) => job.agent === from)) {
    const { id, conversation } = entry.job;
    // A source may name a job after its agent, as in AGENT:NAME.
    const words = id.split(':');
    const newId =
      words.length > 1 && words.includes(from) ? words.with(words.indexOf(from), to).join(':') : id;
    if (newId !== id) log.renameJob(id, newId);
    if (newId !== id) table.remove(id);
    const job = {
      ...entry.job,
      id: newId,
      agent: to,
      conversation: conversation && rename.name(conversation),
    };
    table.put({ ...entry, job: isRemoval ? { ...job, paused: true } : job });
  }
}
