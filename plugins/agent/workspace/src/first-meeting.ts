import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context, Input, Turn } from '@claw/core';
import { ownerConversation } from '@claw/core/lib/conversation';
import type manifest from './manifest.ts';
import { renderFile } from './sections.ts';

const NOTE =
  'This is your first meeting. If the message is a task, do it, and add only one line to introduce yourself. Otherwise introduce yourself in two sentences, and ask what to call your owner and what they want help with. Once they say, save it with `memory` and offer one useful next step.';

/** A note for the first message that an owner types to an agent which knows nothing of them. */
export function noteFirstMeeting(
  ctx: Context<typeof manifest>,
  input: Input,
  { conversation }: Turn,
): string | undefined {
  const { id, agent, audience, kind, workspace } = conversation;
  if (audience !== 'private' || kind !== 'chat' || input.origin !== 'owner' || !input.attended)
    return undefined;
  const hasMessages = (each: string): boolean => ctx.use('history').since(0, 1, each).length > 0;
  if (hasMessages(id) || hasMessages(ownerConversation(agent).id)) return undefined;

  const mark = join(ctx.dataDir(), `met-${encodeURIComponent(agent)}`);
  if (existsSync(mark) || renderFile(join(workspace, 'USER.md'))) return undefined;
  writeFileSync(mark, '');
  return NOTE;
}
