import type { Call, Shape, ToolResult } from '@claw/core';
import { addressKey } from '@claw/core/lib/conversation';
import type { ListedJob } from '@claw/jobs';
import { jobFields, runFields } from './describe.ts';
import type manifest from './manifest.ts';
import type { ScheduleContext } from './request.ts';
import { isPlainReminder, saveForAgent } from './tool-save.ts';

export type ScheduleArgs = Shape<(typeof manifest)['contributes']['tools']['schedule'], 'parameters'>;

const RUNS_SHOWN = 10;
const PAST_TENSE = { update: 'Changed', pause: 'Paused', resume: 'Resumed', remove: 'Removed' };

/** `remark` adds a line to the turn's reply. */
export async function schedule(
  ctx: ScheduleContext,
  remark: (line: string) => void,
  args: ScheduleArgs,
  call: Call,
): Promise<string | ToolResult> {
  const jobs = ctx.use('jobs');
  const { id, action: given = 'add' } = args;
  if (given !== 'add' || id) await jobs.refresh();
  const visible = visibleJobs(ctx, call);
  if (given === 'add' && !id) return saveForAgent(ctx, call, args, visible);
  if (given === 'list') {
    const lines = visible.map((job) => Object.values(jobFields(ctx, job)).join(' | '));
    return {
      text: lines.join('\n') || 'There are no jobs here.',
      untrusted: visible.some(({ rights }) => rights?.untrusted),
    };
  }

  const job = visible.find((each) => each.id === id);
  if (!job) {
    const advice = given === 'add' ? 'To add one, give no id.' : 'A job that runs once is gone afterwards.';
    throw new Error(`There is no job "${id ?? ''}" here. ${advice} Try the list action.`);
  }
  if (given === 'runs') {
    // The details may quote pages and scripts, so only the owner's own command shows them.
    const lines = jobs
      .runs(job.id)
      .slice(0, RUNS_SHOWN)
      .map((run) => runFields(run, job.timeZone).slice(0, 3).join(' | '));
    return ['due | run | delivery', ...lines, `\`claw job runs ${job.id}\` gives the owner details.`].join(
      '\n',
    );
  }

  const action = given === 'add' ? 'update' : given;
  const result = await change(ctx, call, action, job, args);
  // A plain reminder never asks, so claw says what became of it: a misled model cannot drop one unseen.
  if (call.exposed && job.run.action === 'reminder' && action !== 'resume') {
    const { text, when } = jobFields(ctx, job);
    remark(`${PAST_TENSE[action]} the reminder "${text}" (${when}).`);
  }
  return result;
}

/** Nobody may start, change or silence a job that has rights which they lack. A job may end or change itself. */
async function change(
  ctx: ScheduleContext,
  call: Call,
  action: keyof typeof PAST_TENSE,
  job: ListedJob,
  args: ScheduleArgs,
): Promise<string> {
  const jobs = ctx.use('jobs');
  const { turn, rights, exposed } = call;
  const isShared = turn.conversation.audience === 'shared';
  if (isShared && turn.origin !== 'owner' && job.rights?.origin !== 'guest')
    throw new Error('The owner set that reminder, and only they can change it.');
  const isItself = action !== 'resume' && jobs.runs(job.id)[0]?.input === turn.id;
  // An update asks by itself in an exposed context, and shows the job as it would be.
  const isHarmless = !exposed || action === 'update' || isPlainReminder(job);
  if (!isShared && !isItself && !(rights.mayAsk && isHarmless)) {
    const detail = Object.values(jobFields(ctx, job)).join(', ');
    await ctx.use('policy').approve(call, { action: `${action} this job`, detail, lasting: true });
  }

  if (action === 'update') return saveForAgent(ctx, call, args, [], job);
  await (action === 'remove' ? jobs.remove(job.id) : jobs.setPaused(job.id, action === 'pause'));
  return `${PAST_TENSE[action]} job ${job.id}.`;
}

/** The owner's conversations share the agent's jobs. Any other sees only those of its own chat. */
function visibleJobs(ctx: ScheduleContext, { turn }: Call): ListedJob[] {
  const { id, agent, audience, kind } = turn.conversation;
  if (kind === 'subagent') throw new Error('A subagent cannot see or change jobs.');
  const here = addressKey(ctx.use('chat').lastingAddress(turn));
  return ctx
    .use('jobs')
    .list()
    .filter(({ conversation, to, ...job }) => {
      if (audience === 'shared') return conversation === id && to && 'chat' in to && addressKey(to) === here;
      const isPrivate =
        !conversation || ctx.use('history').conversation(conversation)?.audience === 'private';
      return job.agent === agent && isPrivate;
    });
}
