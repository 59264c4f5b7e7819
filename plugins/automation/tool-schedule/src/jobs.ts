import type { Context, Errand, Job, JobRun, Script } from '@claw/core';
import { forAgent, oneLine } from '@claw/core/lib';
import { worstDelivery } from '@claw/core/lib/conversation';
import {
  type ClockText,
  describeClock,
  describeTime,
  nextRun,
  parseClock,
  zoneNamed,
} from '@claw/core/lib/schedule';
import { join, split } from 'shlex';
import type manifest from './manifest.ts';

export type Ctx = Context<typeof manifest>;
export type Listed = Job & { nextAt?: number };

const MAX_TEXT = 8000;
const SHELL_SYNTAX = /^(\|\|?|&&?|;|\d?>.*|<.*)$/;

/** A job as the tool and the command are given it. */
export interface Wish extends ClockText, Partial<Pick<Errand, 'kind' | 'text'>> {
  timeZone?: string;
  command?: string;
}

/** What the host decides about a job, whatever was wished. */
export interface Maker extends Pick<Errand, 'conversation' | 'to' | 'origin' | 'limits'> {
  id?: string;
  script?: Omit<Script, 'argv'>;
}

export interface RunReport extends JobRun {
  /** `none` when it sent nothing. */
  delivery: string;
  /** Its reply, or why it or its delivery failed. */
  detail: string;
}

export function makeJob(
  ctx: Ctx,
  wish: Wish,
  { id = crypto.randomUUID().slice(0, 8), ...maker }: Maker,
): Job {
  const { command, kind = command ? 'script' : 'reminder' } = wish;
  const text = wish.text?.trim() || (kind === 'script' && command) || '';
  if (command && kind !== 'script' && kind !== 'watch')
    throw new Error('Only a script or a watch takes a command.');
  if (!text && kind !== 'script')
    throw new Error('Give the text: what to be reminded of, or what the agent should do.');
  if (text.length > MAX_TEXT)
    throw new Error(`A job's text is at most ${MAX_TEXT} characters. Put the rest in a file.`);

  const { agent } = ctx.use('history').conversation(maker.conversation)!;
  const timeZone = zoneNamed(wish.timeZone || forAgent(ctx.config, agent).timeZone);
  const clock = parseClock(wish, timeZone);
  const script = command ? { ...maker.script, argv: wordsOf(command) } : undefined;
  const errand = { ...maker, name: `job/${id}`, kind, text: ctx.use('host').redact(text), script };
  return { id, clock, timeZone, input: ctx.use('errands').input(errand) };
}

function wordsOf(command: string): string[] {
  let words: string[];
  try {
    words = split(command);
  } catch (error) {
    throw new Error('The command has a quote that is not closed, or ends in a backslash.', { cause: error });
  }
  const syntax = words.find((word) => SHELL_SYNTAX.test(word) && command.includes(` ${word}`));
  if (syntax)
    throw new Error(`The command runs without a shell, so "${syntax}" cannot work. Put it in a script.`);
  return words;
}

export function setPaused(ctx: Ctx, job: Job, paused: boolean): string {
  if (!paused && nextRun(job.clock, Date.now()) === undefined)
    throw new Error(`The time of job ${job.id} has passed. Remove it, and add another.`);
  ctx.use('scheduler').save({ ...job, paused });
  return paused ? `Paused job ${job.id}.` : `Resumed job ${job.id}.`;
}

/** The fields of a job that people read: id, kind, clock, next run, destination and text. */
export function fieldsOf({ id, clock, timeZone, input, paused, nextAt }: Listed): string[] {
  const { runner = 'main', replyTo, text, data } = input;
  const next = nextAt === undefined ? 'now' : describeTime(nextAt, zoneNamed(timeZone));
  const to = replyTo?.channel === 'terminal' ? 'terminal' : `${replyTo?.channel} ${replyTo?.chat}`;
  const what = runner === 'watch' ? `${text} (${join((data as Script).argv)})` : text;
  return [id, runner, describeClock(clock), paused ? 'paused' : next, replyTo ? to : '-', oneLine(what, 100)];
}

export function describeSaved(job: Job): string {
  const [id, kind, clock, next, to] = fieldsOf({ ...job, nextAt: nextRun(job.clock, Date.now()) });
  const where = to === 'terminal' ? 'an open terminal, or else a paired chat or the next terminal' : to;
  return `Saved job ${id} (${kind}, ${clock}). It next runs on ${next}, and sends to ${where}.`;
}

export function gatewayWarning(ctx: Ctx): string | undefined {
  if (ctx.use('host').role === 'gateway') return undefined;
  return 'The gateway is not running, and no job runs without it. Start it with `claw gateway start`, or have it start at login with `claw gateway install`.';
}

export function reportRun(ctx: Ctx, run: JobRun): RunReport {
  const { turn, reply = '' } = (run.input && ctx.use('inbox').receipt(run.input)) || {};
  const worst = worstDelivery(turn ? ctx.use('outbox').deliveries(turn) : []);
  const heard = run.status === 'answered' && !worst ? '' : reply;
  return { ...run, delivery: worst?.status ?? 'none', detail: worst?.problem ?? heard };
}

export function runFields({ dueAt, status, delivery, detail }: RunReport, timeZone?: string): string[] {
  return [
    describeTime(dueAt, zoneNamed(timeZone)),
    status === 'answered' ? 'done' : status,
    delivery,
    oneLine(detail, 160),
  ];
}
