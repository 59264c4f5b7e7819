import { closeSync, constants, openSync } from 'node:fs';
import { basename } from 'node:path';
import type { Conversation, Rights } from '@claw/core';
import { clip, readText, unlessMissing, withoutComments } from '@claw/core/lib';
import { MAX_FILE_CHARACTERS } from '@claw/core/lib/conversation';

export function describeWorkspace({ audience, kind }: Conversation, { workspace, mayAsk }: Rights): string {
  if (audience === 'shared') {
    return `# This conversation
People other than your owner can read it. You have none of the owner's files or memory here, only this conversation's own folder, where relative paths start.`;
  }
  // A limited turn in the owner's chat has a note of its own, and leaves the prompt as it is.
  const outside =
    mayAsk || kind === 'chat'
      ? 'For anything outside it, just call the tool: the owner is asked when needed.'
      : 'Outside it you reach only what is granted already.';
  return `# Workspace
You are talking with your owner, in private. Relative paths start at ${workspace}. ${outside}
Its standing files are shown below when they have content. Keep them up to date with \`edit\`: AGENTS.md and TOOLS.md for your own notes on how to work, HEARTBEAT.md for periodic checks, CRONS.md for notes on jobs (only \`schedule\` makes one). A change to SOUL.md or IDENTITY.md needs the owner's approval.`;
}

/** A file under its name, without its comments. An empty or missing one gives nothing. */
export function renderFile(path: string, flags = 0): string | undefined {
  const fd = unlessMissing(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | flags));
  if (fd === undefined) return undefined;
  try {
    const text = withoutComments(readText(fd)!).trim();
    if (text.includes('\0'))
      return `# ${basename(path)}\n[It cannot be read. Ask your owner to save it as UTF-8.]`;
    const cut = text.length > MAX_FILE_CHARACTERS ? '\n[The file is cut here. Read it for the rest.]' : '';
    return text ? `# ${basename(path)}\n${clip(text, MAX_FILE_CHARACTERS)}${cut}` : undefined;
  } finally {
    closeSync(fd);
  }
}
