import { closeSync, existsSync, readSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Actor, Context, History, Input, Policy, Rights, Turn } from '@claw/core';
import { escapeNoteTags, isInside, unlessMissing } from '@claw/core/lib';
import type manifest from './manifest.ts';

const MAX_BYTES = 20_000;
const OPENING = 'The user is in the folder ';

/** Tells the model of the project that the owner's terminal is in, unless that is what it last heard. */
export async function projectNote(
  ctx: Context<typeof manifest>,
  { origin, folder: given }: Input,
  turn: Turn,
  rights: Rights,
): Promise<string | undefined> {
  const policy = ctx.use('policy');
  const folder = origin === 'owner' && given && unlessMissing(() => realpathSync(given));
  if (!folder || !policy.readable(rights, folder)) return undefined;
  const isProject = (path: string): boolean =>
    path !== rights.workspace && !isInside(path, realpathSync(homedir()));
  if (!isProject(folder)) return undefined;

  const files = fromRepositoryRoot(folder, isProject)
    .map((path) => join(path, 'AGENTS.md'))
    .filter((path) => existsSync(path));
  const lines = [`${OPENING}${folder}. To work there, give it as \`cwd\` and use absolute paths.`];
  for (const file of files) {
    const instructions = await instructionsIn(
      policy,
      file,
      Math.floor(MAX_BYTES / files.length),
      turn,
      rights,
    );
    if (instructions) lines.push(`${file} says:`, instructions);
  }
  const note = ctx.use('host').redact(lines.join('\n'));
  return lastNote(ctx.use('history'), turn)?.includes(note) ? undefined : note;
}

/** The folders from the top of a repository down to this one. Outside a repository, only this one. */
function fromRepositoryRoot(folder: string, isProject: (path: string) => boolean): string[] {
  const way: string[] = [];
  for (let path = folder; isProject(path); path = dirname(path)) {
    way.unshift(path);
    if (existsSync(join(path, '.git'))) return way;
  }
  return [folder];
}

async function instructionsIn(
  policy: Policy,
  path: string,
  limit: number,
  turn: Turn,
  rights: Rights,
): Promise<string> {
  const actor: Actor = { turn, signal: turn.signal, rights: { ...rights, mayAsk: false }, exposed: false };
  // A file that is outside the granted folders, or is a link out of them, is left out.
  const fd = await policy.open(actor, path).catch(() => undefined);
  if (fd === undefined) return '';
  try {
    const bytes = Buffer.alloc(limit);
    const length = readSync(fd, bytes);
    const text = new TextDecoder().decode(bytes.subarray(0, length), { stream: true });
    const cut = length === limit ? '\n[The file is cut here. Read it for the rest.]' : '';
    return escapeNoteTags(text.replaceAll('\r\n', '\n')).trim() + cut;
  } finally {
    closeSync(fd);
  }
}

function lastNote(history: History, { conversation: { id } }: Turn): string | undefined {
  for (const { message } of history.recent(id, history.start(id))) {
    if (message.role === 'user' && message.note?.includes(OPENING)) return message.note;
  }
  return undefined;
}
