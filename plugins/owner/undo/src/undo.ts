import type { Actor, Context } from '@claw/core';
import { isDiskFull } from '@claw/core/lib';
import type { Change } from './changes.ts';
import type { OpenStorage, ChangeTracker } from './tracker.ts';
import type manifest from './manifest.ts';
import { type Direction, type UndoPlan, UndoPlanner } from './plan.ts';
import { Restorer } from './restore.ts';
import { notifyOtherGuards, createStepReviewer } from './rules.ts';
import { describePlan, describeQuestions, type DisplayOptions, formatTitle } from './wording.ts';

export interface UndoRequest {
  direction: Direction;
  /** The default is the last change. */
  number?: number;
  /** Only its changes are reached. The default is any. */
  conversation?: string;
  /** Whose rights it has. */
  actorFor(change: Change): Promise<Actor>;
  style: Omit<DisplayOptions, 'workspace'>;
  /** Throws unless it may go ahead. With `isRuled`, a write rule wants the owner asked. */
  confirm(question: { action: string; detail: string; isRuled: boolean }): Promise<void>;
}

export interface UndoResult {
  direction: Direction;
  /** Both are absent if there was no change to take. */
  number?: number;
  conversation?: string;
  headline: string;
  /** The lists of files, as plain text. */
  detail: string;
  hasChangedFiles: boolean;
  hasFailures: boolean;
}

/** Plans an undo or a redo, has it confirmed, and carries it out. */
export async function runUndo(
  ctx: Context<typeof manifest>,
  tracker: ChangeTracker,
  request: UndoRequest,
): Promise<UndoResult> {
  try {
    const proposal = await tracker.use(async (storage) => {
      await tracker.settle(storage);
      return propose(ctx, storage, request);
    });
    if (typeof proposal === 'string')
      return {
        direction: request.direction,
        headline: proposal,
        detail: '',
        hasChangedFiles: false,
        hasFailures: false,
      };

    const { plan, actor, style, detail } = proposal;
    const action = `${plan.direction} ${formatTitle(plan.change, style)}`;
    if (hasWork(plan))
      await request.confirm({ action, detail, isRuled: plan.steps.some((step) => step.question) });
    await using _ = await notifyOtherGuards(ctx.use('policy'), actor, plan);
    const isLimited = !actor.rights.mayAsk && plan.skipped.some(({ reason }) => reason === 'refused');
    return await tracker.use(async (storage) => {
      await tracker.settle(storage);
      return report(await apply(storage, plan, isLimited), style);
    });
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    const message = `The disk is full, so the ${request.direction} is not finished. Nothing is lost: make room, and ${request.direction} again.`;
    throw new Error(message, { cause: error });
  }
}

async function propose(
  ctx: Context<typeof manifest>,
  storage: OpenStorage,
  request: UndoRequest,
): Promise<{ plan: UndoPlan; style: DisplayOptions; detail: string; actor: Actor } | string> {
  const change = choose(storage, request);
  if (typeof change === 'string') return change;
  const actor = await request.actorFor(change);
  const style = { ...request.style, workspace: actor.rights.workspace };
  const review = createStepReviewer(ctx.use('policy'), storage.contents, actor);
  const plan = await new UndoPlanner(storage).plan(change, request.direction, review);
  const detail = [
    describePlan(plan, style, false),
    ...(await describeQuestions(plan, storage.contents, style)),
  ];
  return { plan, style, actor, detail: ctx.use('host').redact(detail.join('\n')) };
}

/** The change to take, or why there is none. */
function choose(
  { changes }: OpenStorage,
  { direction, number, conversation, style }: UndoRequest,
): Change | string {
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
async function apply(storage: OpenStorage, plan: UndoPlan, isLimited: boolean): Promise<UndoPlan> {
  const { changes, database } = storage;
  const { change, direction, steps } = plan;
  if (changes.get(change.id)?.state !== change.state)
    throw new Error(`Change ${change.id} was undone, redone or forgotten meanwhile.`);
  if (hasWork(plan)) changes.setState(change.id, direction === 'undo' ? 'undoing' : 'redoing');
  database.flush();
  const skipped = await new Restorer(storage, steps).run();
  changes.setState(change.id, isLimited ? change.state : direction === 'undo' ? 'undone' : 'done');
  const missed = new Set(skipped.map(({ path }) => path));
  return {
    ...plan,
    steps: steps.filter(({ path }) => !missed.has(path)),
    skipped: [...plan.skipped, ...skipped],
  };
}

function report(plan: UndoPlan, style: DisplayOptions): UndoResult {
  const title = formatTitle(plan.change, style);
  const hasChangedFiles = hasWork(plan);
  const did = plan.direction === 'undo' ? 'Undid' : 'Redid';
  const extent = plan.skipped.length > 0 ? 'part of ' : '';
  return {
    direction: plan.direction,
    number: plan.change.id,
    conversation: plan.change.author.conversation,
    headline: hasChangedFiles
      ? `${did} ${extent}${title}.`
      : `Nothing of ${title} is left to ${plan.direction}.`,
    detail: describePlan(plan, style, true),
    hasChangedFiles,
    hasFailures: plan.skipped.some(({ reason }) => reason === 'failed'),
  };
}

function hasWork({ steps }: UndoPlan): boolean {
  return steps.some(({ isDone }) => !isDone);
}
