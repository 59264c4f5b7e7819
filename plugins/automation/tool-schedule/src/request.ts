// From what a person or an agent asks for to a job. Adding one is changing a blank one.
import type { Context } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import { propertiesOf } from '@claw/core/lib/operations';
import { type ClockText, parseClock, zoneNamed } from '@claw/core/lib/schedule';
import type { Job, Needs, Script, Task, When } from '@claw/jobs';
import { split } from 'shlex';
import { kindOf } from './describe.ts';
import type manifest from './manifest.ts';

export type ScheduleContext = Context<typeof manifest>;

/** @limit The text of a job. */
const MAX_TEXT_CHARS = 8000;
const SHELL_SYNTAX = /^(\|\|?|&&?|;|\d?>.*|<.*)$/;

/** What is left out stays as it is. */
export interface JobRequest extends ClockText {
  timeZone?: string;
  trigger?: string;
  target?: string;
  settings?: Record<string, unknown>;
  kind?: 'reminder' | 'isolated' | 'main' | 'script' | 'watch';
  text?: string;
  command?: string;
}

/** A job to change. A new one has no `when` and no `run` yet. */
export type JobDraft = Omit<Job, 'when' | 'run'> & Partial<Pick<Job, 'when' | 'run'>>;

/** What claw decides, whatever was asked for. */
export interface JobMaker {
  /** Relative paths in the trigger's settings start here. */
  cwd: string;
  /** What a command that is given now runs with. */
  script?: Omit<Script, 'argv'>;
}

export function newJobId(): string {
  return crypto.randomUUID().slice(0, 8);
}

export function changesTrigger({ trigger, target, settings }: JobRequest): boolean {
  return !!(trigger || target || settings);
}

export function changesTask({ kind, text, command }: JobRequest): boolean {
  return !!(kind || text || command);
}

/** Returns the job, and what its trigger needs if that was changed. It stores nothing. */
export async function applyRequest(
  ctx: ScheduleContext,
  draft: JobDraft,
  request: JobRequest,
  maker: JobMaker,
): Promise<{ job: Job; needs: Needs }> {
  const timeZone = zoneNamed(
    request.timeZone || draft.timeZone || forAgent(ctx.config, draft.agent).timeZone,
  );
  const { at, everyMs, cron, ...earlier } = draft.when ?? { trigger: 'clock' };
  const { needs = {}, when = earlier } = changesTrigger(request)
    ? await prepareTrigger(ctx, draft, earlier, request, maker)
    : {};

  const keptClock =
    draft.when && !request.at && !request.every && !request.cron ? { at, everyMs, cron } : undefined;
  const clock = keptClock ?? clockFor(ctx, when.trigger, request, timeZone);
  const run = draft.run && !changesTask(request) ? draft.run : taskFor(ctx, draft.run, request, when, maker);
  return { job: { ...draft, when: { ...when, ...clock }, run, timeZone }, needs };
}

async function prepareTrigger(
  ctx: ScheduleContext,
  { agent }: JobDraft,
  { trigger: earlierName, ...earlierSettings }: When,
  { trigger: name = earlierName, target, settings: more }: JobRequest,
  { cwd }: JobMaker,
): Promise<{ when: When; needs?: Needs }> {
  if (name === 'clock' && !target && !more) return { when: { trigger: name } };
  const offered = ctx.list('triggers').filter(({ declaration }) => declaration.offered);
  const { declaration } = offered.find((each) => each.name === name) ?? {};
  if (!declaration) {
    const choices = offered.map((each) => `\n- ${each.name}: ${each.declaration.description}`).join('');
    const problem =
      name === 'clock' ? 'A target or a setting needs a trigger.' : `There is no trigger "${name}".`;
    throw new Error(
      choices ? `${problem} Give one of these:${choices}` : `${problem} No enabled plugin has one.`,
    );
  }

  const targetKey = declaration.offered!.target;
  if (target && !targetKey) throw new Error(`The ${name} trigger takes no target.`);
  const schema = declaration.settings ?? {};
  const settings: Record<string, unknown> = {
    ...(name === earlierName && earlierSettings),
    ...more,
    ...(target && { [targetKey!]: target }),
  };
  // One value stands for a list of one, as in `--set include=*.pdf`.
  for (const [key, { type }] of Object.entries(propertiesOf(schema)))
    if (type === 'array' && key in settings) settings[key] = [settings[key]].flat();
  const reserved = ['trigger', 'at', 'everyMs', 'cron'].filter((key) => key in settings);
  const problems = [
    ...reserved.map((key) => `${key} is not one of them`),
    ...ctx.use('host').validate(schema, settings),
  ];
  if (problems.length > 0)
    throw new Error(
      `The settings of the ${name} trigger are wrong: ${problems.join('; ')}. It takes: ${JSON.stringify(schema)}`,
    );

  const trigger = await ctx.load('triggers', name);
  const { settings: prepared = settings, ...needs } =
    (await trigger.prepare?.(settings, { agent, cwd })) ?? {};
  return { when: { trigger: name, ...prepared }, needs };
}

function clockFor(
  ctx: ScheduleContext,
  trigger: string,
  request: ClockText,
  timeZone: string,
): Omit<When, 'trigger'> {
  const isGiven = !!(request.at || request.every || request.cron);
  if (trigger !== 'clock') {
    const { everyMs } = ctx.list('triggers').find(({ name }) => name === trigger)?.declaration ?? {};
    if (!isGiven) return { everyMs };
    if (everyMs === undefined) throw new Error(`The ${trigger} trigger takes no clock.`);
    if (request.at) throw new Error('A trigger looks again and again, so give every or cron, and not at.');
  }
  const clock = parseClock(request, timeZone);
  return 'cron' in clock ? { cron: clock.cron } : clock;
}

function taskFor(
  ctx: ScheduleContext,
  earlier: Task | undefined,
  request: JobRequest,
  when: When,
  maker: JobMaker,
): Task {
  const { command } = request;
  const usualKind = command ? 'script' : when.trigger === 'clock' ? 'reminder' : 'isolated';
  // With a trigger and no command, "watch" can only mean the everyday word.
  const meansTrigger = request.kind === 'watch' && when.trigger !== 'clock' && !command && !earlier?.script;
  const kind = meansTrigger ? usualKind : (request.kind ?? (earlier ? kindOf(earlier) : usualKind));
  const runsScript = kind === 'script' || kind === 'watch';
  if (command && !runsScript) throw new Error('Only a script or a watch takes a command.');
  const script = command ? { ...maker.script, argv: wordsOf(command) } : earlier?.script;
  if (runsScript && !script)
    throw new Error(
      `A ${kind} needs a command. To watch a page, feed or folder, give trigger and target instead.`,
    );

  const given = request.text?.trim() || (kind === 'script' && command) || earlier?.text;
  if (!given) throw new Error('Give the text: what to be reminded of, or what the agent should do.');
  if (given.length > MAX_TEXT_CHARS)
    throw new Error(`A job's text is at most ${MAX_TEXT_CHARS} characters. Put the rest in a file.`);
  const text = ctx.use('host').redact(given);

  if (runsScript) return { action: kind, text, script };
  if (earlier && kind === kindOf(earlier)) return { ...earlier, text };
  if (kind === 'reminder') return { action: kind, text };
  return kind === 'main' ? { action: 'turn', text, context: 'main' } : { action: 'turn', text };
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
  if (!words[0]) throw new Error('The command is empty.');
  return words;
}
