import type { Actor, Context } from '@claw/core';
import { isDiskFull } from '@claw/core/lib';
import type { Change } from './changes.ts';
import type { Desk, Journal } from './journal.ts';
import type manifest from './manifest.ts';
import { type Direction, type Plan, Planner } from './plan.ts';
import { Restorer } from './restore.ts';
import { passOtherGuards, reviewerFor } from './rules.ts';
import { describe, describeQuestions, type Style, titleOf } from './wording.ts';

export interface Request {
  direction: Direction;
  /** The default is the last change. */
  number?: number;
  /** Only its changes are reached. The default is any. */
  conversation?: string;
  /** Whose rights it has. */
  actorFor(change: Change): Promise<Actor>;
  style: Omit<Style, 'workspace'>;
  /** Throws unless it may go ahead. With `isRuled`, a write rule wants the owner asked. */
  confirm(question: { action: string; detail: string; isRuled: boolean }): Promise<void>;
}

export interface Result {
  /** Nothing, if there was no change to take. */
  change?: Change;
  headline: string;
  /** The lists of files, as plain text. */
  detail: string;
  hasChangedFiles: boolean;
  hasFailures: boolean;
}

/** Plans an undo or a redo, has it confirmed, and carries it out. */
export async function carryOut(
  ctx: Context<typeof manifest>,
  journal: Journal,
  request: Request,
): Promise<Result> {
  try {
    const proposal = await journal.use(async (desk) => {
      await journal.settle(desk);
      return propose(ctx, desk, request);
    });
    if (typeof proposal === 'string')
      return { headline: proposal, detail: '', hasChangedFiles: false, hasFailures: false };

    const { plan, actor, style, detail } = proposal;
    const action = `${plan.direction} ${titleOf(plan.change, style)}`;
    if (hasWork(plan))
      await request.confirm({ action, detail, isRuled: plan.steps.some((step) => step.question) });
    await using _ = await passOtherGuards(ctx.use('policy'), actor, plan);
    const isLimited = !actor.rights.mayAsk && plan.misses.some(({ reason }) => reason === 'refused');
    return await journal.use(async (desk) => {
      await journal.settle(desk);
      return report(await apply(desk, plan, isLimited), style);
    });
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    const message = `The disk is full, so the ${request.direction} is not finished. Nothing is lost: make room, and ${request.direction} again.`;
    throw new Error(message, { cause: error });
  }
}

async function propose(
  ctx: Context<typeof manifest>,
  desk: Desk,
  request: Request,
): Promise<{ plan: Plan; style: Style; detail: string; actor: Actor } | string> {
  const change = choose(desk, request);
  if (typeof change === 'string') return change;
  const actor = await request.actorFor(change);
  const style = { ...request.style, workspace: actor.rights.workspace };
  const review = reviewerFor(ctx.use('policy'), desk.contents, actor);
  const plan = await new Planner(desk).plan(change, request.direction, review);
  const detail = [describe(plan, style, false), ...(await describeQuestions(plan, desk.contents, style))];
  return { plan, style, actor, detail: ctx.use('host').redact(detail.join('\n')) };
}

/** The change to take, or why there is none. */
function choose({ changes }: Desk, { direction, number, conversation, style }: Request): Change | string {
  if (number !== undefined) {
    const change = changes.get(number);
    if (!change || change.author.conversation !== (conversation ?? change.author.conversation)) {
      const where = conversation ? ' in this conversation' : '';
      throw new Error(`There is no change ${number}${where}. \`claw undo list\` shows those that are kept.`);
    }
    return direction === 'redo' && change.state === 'done' ? `Change ${number} has not been undone.` : change;
  }
  const scope = conversation ?? null;
  if (direction === 'redo') return changes.lastToRedo(scope) ?? 'There is nothing to redo.';
  const doubtful = changes.lastDoubtful(scope);
  const hint =
    doubtful && ` Change ${doubtful.id} may be your own work: \`${style.command} ${doubtful.id}\` shows it.`;
  return changes.lastToUndo(scope) ?? `There is nothing to undo.${hint ?? ''}`;
}

/** Returns the plan as it went. What a limited turn may not take back is left for the owner's next undo. */
async function apply(desk: Desk, plan: Plan, isLimited: boolean): Promise<Plan> {
  const { changes, database } = desk;
  const { change, direction, steps } = plan;
  if (changes.get(change.id)?.state !== change.state)
    throw new Error(`Change ${change.id} was undone, redone or forgotten meanwhile.`);
  if (hasWork(plan)) changes.setState(change.id, direction === 'undo' ? 'undoing' : 'redoing');
  database.flush();
  const misses = await new Restorer(desk, steps).run();
  changes.setState(change.id, isLimited ? change.state : direction === 'undo' ? 'undone' : 'done');
  const missed = new Set(misses.map(({ path }) => path));
  return {
    ...plan,
    steps: steps.filter(({ path }) => !missed.has(path)),
    misses: [...plan.misses, ...misses],
  };
}

function report(plan: Plan, style: Style): Result {
  const title = titleOf(plan.change, style);
  const hasChangedFiles = hasWork(plan);
  const did = plan.direction === 'undo' ? 'Undid' : 'Redid';
  const extent = plan.misses.length > 0 ? 'part of ' : '';
  return {
    change: plan.change,
    headline: hasChangedFiles
      ? `${did} ${extent}${title}.`
      : `Nothing of ${title} is left to ${plan.direction}.`,
    detail: describe(plan, style, true),
    hasChangedFiles,
    hasFailures: plan.misses.some(({ reason }) => reason === 'failed'),
  };
}

function hasWork({ steps }: Plan): boolean {
  return steps.some(({ isDone }) => !isDone);
}
