// A job that an agent adds or changes: its rights, its pace, and the one question to the owner.
import type { Call } from '@claw/core';
import { MINUTE_MS, plural } from '@claw/core/lib';
import { limitsOf } from '@claw/core/lib/rights';
import { clockOf, describeClock, describeTime, nextRun } from '@claw/core/lib/schedule';
import type { Job, ListedJob, Needs, Pin, Script } from '@claw/jobs';
import { commandOf, describeSaved, describeWhen } from './describe.ts';
import {
  describeLacking,
  existingFolder,
  foldersNamedIn,
  grant,
  hostNamed,
  type Lacking,
  lackingAccess,
  lackingSkills,
} from './needs.ts';
import {
  applyRequest,
  changesTask,
  changesTrigger,
  type JobDraft,
  newJobId,
  type ScheduleContext,
} from './request.ts';
import type { ScheduleArgs } from './tool.ts';

/** @limit The jobs that an agent may make in the owner's conversations. */
const MAX_PRIVATE_JOBS = 200;
/** @limit The reminders of a guest's chat or a group. */
const MAX_SHARED_JOBS = 20;
/** @limit The time between the runs of a job that an agent makes in the owner's conversations. */
const MIN_PRIVATE_GAP_MS = MINUTE_MS;
/** @limit The time between the reminders of one job in a guest's chat or a group. */
const MIN_SHARED_GAP_MS = 15 * MINUTE_MS;
/** Enough to find the shortest gap in any pattern of minutes. */
const GAPS_CHECKED = 5;

/** It runs nothing and reads nothing, so it never asks. */
export function isPlainReminder({ when, run }: Job): boolean {
  return when.trigger === 'clock' && run.action === 'reminder';
}

/** Adds a job beside the `others` of this chat, or changes the `earlier` one. */
export async function saveForAgent(
  ctx: ScheduleContext,
  call: Call,
  args: ScheduleArgs,
  others: ListedJob[],
  earlier?: ListedJob,
): Promise<string> {
  const jobs = ctx.use('jobs');
  const { rights, turn } = call;
  const isShared = turn.conversation.audience === 'shared';
  if (earlier) jobs.checkEditable(earlier.id);
  if (isShared && changesTrigger(args)) throw new Error('This chat can have only reminders.');
  const maxJobs = isShared ? MAX_SHARED_JOBS : MAX_PRIVATE_JOBS;
  // Only the owner makes a job without limits, and those do not count.
  if (others.filter((each) => each.rights?.limits).length >= maxJobs)
    throw new Error(`This chat has reached its limit of ${maxJobs} jobs. Remove one first.`);

  const { job: wanted, needs } = await applyRequest(ctx, draftFor(ctx, call, args, earlier), args, {
    cwd: rights.workspace,
  });
  if (isShared && !isPlainReminder(wanted)) throw new Error('This chat can have only reminders.');
  if (wanted.run.script && rights.tools?.includes('shell') === false)
    throw new Error('A script needs the shell tool, which this turn lacks.');
  checkPace(wanted, isShared ? MIN_SHARED_GAP_MS : MIN_PRIVATE_GAP_MS);

  if (isPlainReminder(wanted) && isPlainReminder(earlier ?? wanted)) {
    if (call.exposed) wanted.rights = { ...wanted.rights, untrusted: true };
    jobs.save(wanted);
  } else {
    const lacking = await findLacking(ctx, call, wanted, args, needs);
    const writable = lacking.folders.flatMap(({ path, write }) => (write ? path : []));
    const pins = await jobs.pinsOf(wanted, writable);
    await ask(ctx, call, earlier ? 'change this job' : 'schedule this job', wanted, lacking, pins);
    const job = await grant(ctx, wanted, lacking);
    const checked = changesTrigger(args) ? await jobs.check(job) : undefined;
    jobs.save(job, { pins, checked });
  }

  const problem = await jobs.clockProblem();
  return describeSaved(ctx, jobs.get(wanted.id)!) + (problem ? `\nTell the user this: ${problem}` : '');
}

/** A job keeps its rights while only its time changes. What the agent has written runs with the agent's. */
function draftFor(ctx: ScheduleContext, { turn, rights }: Call, args: ScheduleArgs, earlier?: Job): JobDraft {
  if (earlier && !changesTask(args) && !changesTrigger(args)) return earlier;
  const { id, agent, kind, parent } = turn.conversation;
  const origin = turn.origin === 'owner' ? 'automatic' : turn.origin;
  const own = { origin, limits: limitsOf(rights) };
  if (!earlier) {
    const conversation = kind === 'task' ? parent : id;
    return { id: newJobId(), agent, conversation, to: ctx.use('chat').lastingAddress(turn), rights: own };
  }
  const script = earlier.run.script as Script | undefined;
  const run = script
    ? { ...earlier.run, script: { ...script, owners: undefined, secrets: undefined } }
    : earlier.run;
  const untrusted = args.text ? undefined : earlier.rights?.untrusted;
  return { ...earlier, run, rights: { ...own, untrusted } };
}

async function findLacking(
  ctx: ScheduleContext,
  { rights }: Call,
  job: Job,
  args: ScheduleArgs,
  needs: Needs,
): Promise<Lacking> {
  const { write = false, folders = [], hosts = [], skills = [] } = args;
  // What the text only mentions is a guess, and no reason to refuse a job where nobody can be asked.
  const text = rights.mayAsk ? [args.text, args.command].join(' ') : '';
  const paths = [
    ...foldersNamedIn(text, rights),
    ...folders.map((each) => existingFolder(each, rights.workspace)),
  ];
  const commandsHosts = rights.mayAsk ? (args.command?.match(/https?:\/\/[^\s"'/?#]+/g) ?? []) : [];
  const wanted = {
    folders: [...(needs.folders ?? []), ...paths.map((path) => ({ path, write }))],
    hosts: [...(needs.hosts ?? []), ...[...hosts, ...commandsHosts].map(hostNamed)],
  };
  // A job that keeps its earlier limits may lack what this turn has.
  const held = (await ctx.use('jobs').rightsOf(job)) ?? rights;
  return { ...lackingAccess(held, wanted), skills: await lackingSkills(ctx, job.agent, skills, text) };
}

/** The owner sees the whole task, the script as it is pinned, and all that a yes would allow. */
async function ask(
  ctx: ScheduleContext,
  call: Call,
  action: string,
  job: Job,
  lacking: Lacking,
  pins: Pin[],
): Promise<void> {
  const clock = clockOf(job);
  const first =
    clock && !('at' in clock) && job.when.trigger === 'clock' ? nextRun(clock, Date.now()) : undefined;
  const command = commandOf(job);
  const grants = describeLacking(lacking);
  const lines = [
    `When: ${await describeWhen(ctx, job)}${first ? `, first on ${describeTime(first, job.timeZone!)}` : ''}`,
    (job.run.action !== 'script' || job.run.text !== command) && `Task: ${job.run.text}`,
    command && `Command: ${command}`,
    ...grants,
    ...pins.map(({ shown }) => shown),
  ];
  const question = { action, detail: lines.filter(Boolean).join('\n'), lasting: true };
  const policy = ctx.use('policy');
  await (grants.length > 0 ? policy.approve(call, question) : policy.confirm(call, question));
}

function checkPace(job: Job, minGapMs: number): void {
  const clock = clockOf(job);
  if (!clock) return;
  let at = nextRun(clock, Date.now());
  for (let gaps = 0; at !== undefined && gaps < GAPS_CHECKED; gaps++) {
    const next = nextRun(clock, at);
    if (next !== undefined && next - at < minGapMs)
      throw new Error(
        `"${describeClock(clock)}" is too often. Runs must be ${plural(minGapMs / MINUTE_MS, 'minute')} apart here.`,
      );
    at = next;
  }
}
