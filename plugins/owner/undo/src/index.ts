import { dirname, join } from 'node:path';
import type { Context, Turn } from '@claw/core';
import { messageOf, resolveLinks } from '@claw/core/lib';
import { addOperations } from '@claw/core/lib/operations';
import { toBytePath } from '@claw/core/lib/system';
import { followAgentRename } from './agent-rename.ts';
import { ChangeTracker } from './tracker.ts';
import type manifest from './manifest.ts';
import { pruneCopies } from './pruning.ts';
import { ChangeRecorder } from './recorder.ts';
import { describeLosses } from './remark.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const tracker = new ChangeTracker(ctx);
  const recorder = new ChangeRecorder(ctx, tracker);
  /** The turns that have had the chance to change files, until they end. */
  const writers = new Set<string>();
  /** What each turn has undone with the tool. */
  const undone = new WeakMap<Turn, string[]>();
  ctx.defer(() => tracker.close());
  ctx.defer(() => recorder.stop());

  ctx.add('changeGuards', 'undo', (actor, path) => {
    if (actor.turn.inputs.length > 0) writers.add(actor.turn.id);
    return recorder.begin(actor, path);
  });

  ctx.on('concluding', async ({ turn, remark }) => {
    undone.get(turn)?.forEach((line) => remark(line));
    await recorder.conclude(turn.id);
    const line = tracker.mayHaveNews(turn.conversation.id) && (await remarkIn(turn));
    if (line) remark(line);
  });

  ctx.on('finished', async ({ turn = '' }) => {
    if (!writers.delete(turn)) return;
    await recorder.conclude(turn);
    makeRoom().catch((error: unknown) =>
      ctx.log.warn(`Old copies could not be removed: ${messageOf(error)}`),
    );
  });
  // After a crash, opening the tracker looks at what was left and lets go of the files that were held.
  ctx.add('listeners', 'undo-last-look', () => (tracker.isOpen() ? undefined : tracker.use(() => undefined)));

  addOperations(ctx, () => import('./operations.ts'), ctx, tracker);
  ctx.add('tools', 'undo', async ({ redo }, call) => {
    const remark = (line: string): void =>
      void undone.set(call.turn, [...(undone.get(call.turn) ?? []), line]);
    return (await import('./tool.ts')).runUndoTool(ctx, tracker, redo ? 'redo' : 'undo', call, remark);
  });

  ctx.add('agentRenames', 'undo', (rename) => {
    const agentsDir = resolveLinks(dirname(ctx.use('host').agentDir(rename.from)));
    const workspace = {
      from: toBytePath(join(agentsDir, rename.from)),
      to: toBytePath(join(agentsDir, rename.to)),
    };
    // These records are in a file of their own, so they move only once the rename has succeeded.
    ctx.use('store').afterCommit(() => {
      tracker
        .use(({ database }) => followAgentRename(database, (name) => rename.name(name), workspace))
        .catch((error: unknown) =>
          ctx.log.warn(`The records did not follow ${rename.from}: ${messageOf(error)}`),
        );
    });
  });

  function remarkIn({ conversation, inputs, origin }: Turn): Promise<string | undefined> {
    const isInChat = origin !== 'owner' || inputs.some(({ attended }) => attended);
    const audience = { speaker: conversation.id, workspace: conversation.workspace };
    return tracker.use((storage) =>
      describeLosses(storage, { ...audience, command: isInChat ? '/undo' : 'claw undo' }),
    );
  }

  function makeRoom(): Promise<void> {
    const retention = { days: ctx.config.undoDays, bytes: ctx.config.undoMiB * 2 ** 20 };
    const busyRoots = (): string[] => tracker.periods.map(({ area }) => area.root);
    return tracker.use((storage) => pruneCopies(storage, retention, busyRoots()));
  }
}
