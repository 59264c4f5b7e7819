// The files that pass through a channel.
import { readFile, stat } from 'node:fs/promises';
import type { Attachment } from '../../contracts/index.ts';
import { messageOf, notSent } from '../../lib/errors.ts';
import { readUpTo } from '../network/http.ts';

/** @limit The size of a file that claw takes from a chat, or sends to one. */
export const MAX_FILE_BYTES = 50 * 1024 * 1024;

/** What a file's `load` throws when it is larger. */
export function fileTooLarge(): Error {
  return new Error('it is over the limit of 50 MiB.');
}

/** Reads a file as it arrives, and stops as soon as it is too large, whatever size it was said to have. */
export async function receiveFile(stream: AsyncIterable<Uint8Array> | null): Promise<Buffer> {
  const bytes = await readUpTo(stream, MAX_FILE_BYTES);
  if (!bytes) throw fileTooLarge();
  return bytes;
}

/** A piece's file, or else a refusal for good. `objection` says why the platform takes no file of a size. */
export async function readToSend(
  { name, path }: Attachment,
  objection?: (bytes: number) => string | false,
): Promise<Buffer<ArrayBuffer>> {
  try {
    const { size } = await stat(path);
    const problem = objection?.(size);
    if (problem) throw new Error(problem);
    return await readFile(path);
  } catch (error) {
    throw notSent('never', `${name} cannot be sent. ${messageOf(error)}`);
  }
}
