// After the owner has undone something, the model is told, or it would build on files that are gone.
import type { Context } from '@claw/core';
import { clip, messageOf } from '@claw/core/lib';
import type manifest from './manifest.ts';
import type { UndoResult } from './undo.ts';

type Ctx = Context<typeof manifest>;

const MAX_NOTE_CHARS = 4000;

/** Anyone may have chosen the names of files, so the note exposes its context. */
export function tellModel(ctx: Ctx, { change, headline, detail, hasChangedFiles }: UndoResult): void {
  if (!change || !hasChangedFiles) return;
  const { conversation } = change.author;
  if (!ctx.use('history').conversation(conversation)) return;
  const text = `The owner used undo, so these files are not as you left them. ${headline}\n${detail}`;
  const input = { id: `undo-${crypto.randomUUID()}`, conversation, text: clip(text, MAX_NOTE_CHARS) };
  try {
    ctx.use('inbox').accept({ ...input, origin: 'automatic', kind: 'note', untrusted: true });
  } catch (error) {
    ctx.log.warn(`The model was not told of an undo: ${messageOf(error)}`);
  }
}
