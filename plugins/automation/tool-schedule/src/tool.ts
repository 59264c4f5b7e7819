import type { Call, Folder, Job, ToolResult } from '@claw/core';
import { plural } from '@claw/core/lib';
import { addressKey } from '@claw/core/lib/conversation';
import { limitsOf } from '@claw/core/lib/rights';
import { describeClock, nextRun } from '@claw/core/lib/schedule';
import { foldersLacking } from './folders.ts';
import {
  type Ctx,
  describeSaved,
  fieldsOf,
  gatewayWarning,
  type Listed,
  makeJob,
  reportRun,
  runFields,
  setPaused,
  type Wish,
} from './jobs.ts';

const MAX_JOBS = { private: 200, shared: 20 };
const MIN_MINUTES = { private: 1, shared: 15 };
const RUNS_SHOWN = 10;
/** Enough to find the shortest gap in any pattern of minutes. */
const GAPS_CHECKED = 5;

interface Args extends Wish {
  action?: 'add' | 'list' | 'pause' | 'resume' | 'remove' | 'runs';
  id?: string;
  write?: boolean;
}

/** `remark` adds a line to the turn's reply. */
export async function schedule(
  ctx: Ctx,
  remark: (line: string) => void,
  { action = 'add', id, ...wish }: Args,
  call: Call,
): Promise<string | ToolResult> {
  if (action === 'add') return add(ctx, wish, call);
  const jobs = jobsOf(ctx, call);
  if (action === 'list') {
    const text = jobs.map((job) => fieldsOf(job).join(' | ')).join('\n') || 'There are no jobs here.';
    return { text, untrusted: jobs.some(({ input }) => input.untrusted) };
  }

  const job = jobs.find((each) => each.id === id);
  if (!job)
    throw new Error(
      `There is no job "${id ?? ''}" here. A job that runs once is gone afterwards. Try the list action.`,
    );
  if (action === 'runs') {
    const runs = ctx.use('scheduler').runs(job.id).slice(0, RUNS_SHOWN);
    // The details may quote pages and scripts, so only the owner's own command shows them.
    const lines = runs.map((run) => runFields(reportRun(ctx, run), job.timeZone).slice(0, 3).join(' | '));
    return ['due | run | delivery', ...lines, `\`claw job runs ${job.id}\` gives the owner details.`].join(
      '\n',
    );
  }

  await checkChange(ctx, call, job, action);
  // A plain reminder never asks, so claw says what became of it: a misled model cannot drop one unseen.
  if (call.exposed && job.input.runner === 'reminder' && action !== 'resume') {
    const [, , clock, , , text] = fieldsOf(job);
    remark(`${action === 'pause' ? 'Paused' : 'Removed'} the reminder "${text}" (${clock}).`);
  }
  if (action !== 'remove') return setPaused(ctx, job, action === 'pause');
  ctx.use('scheduler').remove(job.id);
  return `Removed job ${job.id}.`;
}

async function add(ctx: Ctx, { write = false, ...wish }: Args, call: Call): Promise<string> {
  const { turn, rights } = call;
  const { id, kind, parent, audience } = turn.conversation;
  if (
    (wish.command || wish.kind === 'script') &&
    rights.tools?.includes('shell') === false &&
    audience === 'private'
  )
    throw new Error('A script needs the shell tool, which this turn lacks.');
  const job = makeJob(ctx, wish, {
    conversation: kind === 'task' ? parent : id,
    to: ctx.use('errands').lastingAddress(turn),
    origin: turn.origin === 'owner' ? 'automatic' : turn.origin,
    limits: limitsOf(rights),
  });
  checkPace(job, MIN_MINUTES[audience]);
  // Only the owner's own command makes a job without limits, and those do not count.
  if (jobsOf(ctx, call).filter(({ input }) => input.limits).length >= MAX_JOBS[audience])
    throw new Error(`This chat has reached its limit of ${MAX_JOBS[audience]} jobs. Remove one first.`);

  if (job.input.runner === 'reminder') job.input.untrusted = call.exposed || undefined;
  else {
    const folders = rights.mayAsk ? foldersLacking(rights, [wish.text, wish.command].join(' '), write) : [];
    await confirmJob(ctx, call, job, wish, folders);
    grantFolders(ctx, call, job, folders);
  }
  ctx.use('scheduler').save(job);
  const warning = gatewayWarning(ctx);
  return describeSaved(job) + (warning ? `\nTell the user this: ${warning}` : '');
}

/** The owner sees the whole task, the script as it is pinned, and the folders that it needs. */
async function confirmJob(
  ctx: Ctx,
  call: Call,
  job: Job,
  { command, text }: Wish,
  folders: Folder[],
): Promise<void> {
  const [, , clock, next] = fieldsOf({ ...job, nextAt: nextRun(job.clock, Date.now()) });
  const pinning = ctx.use('errands').pinScripts(job.input);
  const detail = [
    `When: ${clock}, first on ${next}`,
    text && `Task: ${text}`,
    command && `Command: ${command}`,
    ...folders.map(
      ({ path, write }) => `A yes also lets me ${write ? 'change' : 'read'} ${path} from now on`,
    ),
    ...pinning,
  ];
  const question = { action: 'schedule this job', detail: detail.filter(Boolean).join('\n'), lasting: true };
  const policy = ctx.use('policy');
  await (folders.length > 0 ? policy.approve(call, question) : policy.confirm(call, question));
}

function grantFolders(ctx: Ctx, { turn, rights }: Call, { input }: Job, folders: Folder[]): void {
  for (const { path, write } of folders)
    ctx.use('policy').grant(turn.conversation.agent, { kind: write ? 'folder' : 'read', value: path });
  input.limits = { ...input.limits, folders: [...rights.folders, ...folders] };
  // Its script may lie where an agent can write only now.
  if (folders.some(({ write }) => write)) ctx.use('errands').pinScripts(input);
}

/** The owner's conversations share the agent's jobs. Any other sees only those of its own chat. */
function jobsOf(ctx: Ctx, { turn }: Call): Listed[] {
  const { id, agent, audience, kind } = turn.conversation;
  if (kind === 'subagent') throw new Error('A subagent cannot see or change jobs.');
  const here = addressKey(ctx.use('errands').lastingAddress(turn));
  return ctx
    .use('scheduler')
    .list()
    .filter(({ input }) => {
      if (audience === 'shared')
        return input.conversation === id && input.replyTo && addressKey(input.replyTo) === here;
      const home = ctx.use('history').conversation(input.conversation);
      return home?.agent === agent && home.audience === 'private';
    });
}

function checkPace({ clock }: Job, minutes: number): void {
  let at = nextRun(clock, Date.now());
  for (let gaps = 0; at !== undefined && gaps < GAPS_CHECKED; gaps++) {
    const next = nextRun(clock, at);
    if (next !== undefined && next - at < minutes * 60_000)
      throw new Error(
        `"${describeClock(clock)}" is too often. Runs must be ${plural(minutes, 'minute')} apart here.`,
      );
    at = next;
  }
}

/** Nobody may start, or silence, a job that has rights which they lack. A job may end itself. */
async function checkChange(ctx: Ctx, call: Call, job: Job, verb: string): Promise<void> {
  const { turn, rights, exposed } = call;
  if (turn.conversation.audience === 'shared') {
    if (turn.origin === 'owner' || job.input.origin === 'guest') return;
    throw new Error('The owner set that reminder, and only they can change it.');
  }
  const itself = ctx.use('scheduler').runs(job.id)[0]?.input === turn.id;
  if ((itself && verb !== 'resume') || (rights.mayAsk && !exposed)) return;
  if (rights.mayAsk && job.input.runner === 'reminder') return;
  await ctx
    .use('policy')
    .approve(call, { action: `${verb} this job`, detail: fieldsOf(job).join(', '), lasting: true });
}
