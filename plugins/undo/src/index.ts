import type { Context, Turn } from '@claw/core';
import { messageOf, need } from '@claw/core/lib';
import { Journal } from './journal.ts';
import type manifest from './manifest.ts';
import { prune } from './pruning.ts';
import { Recorder } from './recorder.ts';
import { remarkFor } from './remark.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const journal = new Journal(ctx);
  const recorder = new Recorder(ctx, journal);
  /** The turns that have had the chance to change files, until they end. */
  const writers = new Set<string>();
  ctx.defer(() => journal.close());
  ctx.defer(() => recorder.stop());

  ctx.add('changeGuards', 'undo', (actor, path) => {
    if (actor.turn.inputs.length > 0) writers.add(actor.turn.id);
    return recorder.begin(actor, path);
  });

  ctx.on('concluding', async ({ turn, remark }) => {
    await recorder.conclude(turn.id);
    const line = journal.mayHaveNews(turn.conversation.id) && (await tell(turn));
    if (line) remark(line);
  });

  // It is declared for the sake of a crash, after which opening the journal looks at what was left.
  ctx.add('listeners', 'undo-last-look', () => (journal.isOpen() ? undefined : journal.use(() => undefined)));
  ctx.on('finished', async ({ turn = '' }) => {
    if (!writers.delete(turn)) return;
    await recorder.conclude(turn);
    const retention = { days: ctx.config.undoDays, bytes: ctx.config.undoMiB * 2 ** 20 };
    journal
      .use((desk) =>
        prune(
          desk,
          retention,
          journal.spans.map(({ area }) => area.root),
        ),
      )
      .catch((error: unknown) => ctx.log.warn(`Old copies could not be removed: ${messageOf(error)}`));
  });

  const commands = (): Promise<typeof import('./commands.ts')> => import('./commands.ts');
  for (const direction of ['undo', 'redo'] as const) {
    ctx.add('commands', direction, async (text, turn) =>
      (await commands()).inChat(ctx, journal, direction, text, turn),
    );
  }
  ctx.add('tools', 'undo', async ({ redo }, call) =>
    (await commands()).asTool(ctx, journal, redo ? 'redo' : 'undo', call),
  );
  ctx.add('cli', 'undo', async (run) => (await commands()).inTerminal(ctx, journal, run));
  ctx.add('cli', 'undo list', async (run) => (await commands()).list(ctx, journal, run));

  ctx.add('engines', 'undo-note', async (turn) => {
    const [store, history] = await Promise.all([need(ctx, 'store'), need(ctx, 'history')]);
    // Anyone may have chosen the names of files.
    const note = {
      role: 'user',
      text: '',
      note: turn.inputs[0]!.text,
      origin: 'automatic',
      untrusted: true,
    } as const;
    store.transaction(() => {
      history.append(turn.conversation.id, turn.id, note);
      turn.finish({ status: 'answered', text: '' });
    });
  });

  function tell({ conversation, inputs, origin }: Turn): Promise<string | undefined> {
    const isInChat = origin !== 'owner' || inputs.some(({ attended }) => attended);
    const audience = { speaker: conversation.id, workspace: conversation.workspace };
    return journal.use((desk) => remarkFor(desk, { ...audience, command: isInChat ? '/undo' : 'claw undo' }));
  }
}
