import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { InferenceRequest } from './contract.ts';
import type { Context } from '@claw/core';
import { decodeText, expandHome, openExactly, readBytes, unlessMissing } from '@claw/core/lib';
import type manifest from './manifest.ts';

/** @limit The prompt of one `claw infer`, with its files. */
export const MAX_PROMPT_BYTES = 4_000_000;

export interface TextFile {
  name: string;
  text: string;
}

/** An agent can plant a link in its workspace, so even the owner's script gets only what the agent may read. */
export async function readFiles(
  ctx: Context<typeof manifest>,
  turn: NonNullable<InferenceRequest['turn']>,
  names: string[],
): Promise<TextFile[]> {
  if (names.length === 0) return [];
  const policy = ctx.use('policy');
  const rights = await policy.rights(turn);
  let room = MAX_PROMPT_BYTES;

  return [...new Set(names)].map((name) => {
    const given = resolve(rights.workspace, expandHome(name));
    const path = unlessMissing(() => realpathSync.native(given));
    if (!policy.readable(rights, path ?? given))
      throw new Error(`${name} lies outside what the agent may read. Pipe it in instead.`);
    if (!path) throw new Error(`There is no file ${name} in ${rights.workspace}.`);

    const bytes = readBytes(openExactly(path), room, `With ${name}, the files are over the limit of 4 MB.`);
    room -= bytes.length;
    const text = decodeText(bytes);
    if (text.includes('\0')) throw new Error(`${name} is not UTF-8 text.`);
    return { name, text };
  });
}
