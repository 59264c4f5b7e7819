import { closeSync, createReadStream, readSync } from 'node:fs';
import type { Attachment, ToolResult } from '@claw/core';
import { readBytes } from '@claw/core/lib';
import { imageType, MAX_IMAGE_BYTES } from '@claw/core/lib/conversation';

interface Page {
  path: string;
  offset?: number;
  limit?: number;
}

const NOT_UTF8 =
  '[Each \uFFFD is a character that is not UTF-8. Convert the file with iconv, as from WINDOWS-1252 or GBK.]\n';
/** Room for the line that says how to go on. */
const FOOTER_LENGTH = 100;
/**
 * A line past 2,000 characters counts as several, so that a minified file can be paged like any other. They end
 * between words where they can, since two halves of a secret would not be masked.
 */
const LINE = /[^\n]{0,2000}\n|(?=[^\n]{2001})[^\n]{1000,1999}[ \t",;>]|[^\n]{1,2000}/gu;

/** Reads a page of text or an image, and closes `fd`. */
export async function readFile(
  fd: number,
  page: Page,
  outputLimit: number,
  keep: (bytes: Uint8Array) => Attachment,
): Promise<ToolResult> {
  const start = peek(fd);
  if (imageType(start))
    return { text: `The image ${page.path}:`, images: [keep(readBytes(fd, MAX_IMAGE_BYTES))] };
  if (start.includes(0)) {
    closeSync(fd);
    throw new Error(`${page.path} is neither UTF-8 text nor an image.`);
  }
  const text = await readPage(fd, page, outputLimit - FOOTER_LENGTH - NOT_UTF8.length);
  return { text: text.includes('\uFFFD') ? NOT_UTF8 + text : text };
}

function peek(fd: number): Uint8Array {
  const buffer = new Uint8Array(4096);
  return buffer.subarray(0, readSync(fd, buffer, { position: 0 }));
}

/** Holds only one page in memory, however large the file. */
async function readPage(fd: number, { offset = 1, limit = Infinity }: Page, room: number): Promise<string> {
  let text = '';
  let number = 0;
  for await (const lines of linesOf(fd)) {
    for (const line of lines) {
      if (++number < offset) continue;
      if (number - offset >= limit || (text !== '' && text.length + line.length > room)) {
        return `${text}\n[There is more. Go on with offset ${number}.]`;
      }
      text += line.replace(/\r\n$/, '\n');
    }
  }
  if (number === 0) return '[The file is empty.]';
  return number < offset ? `[The file ends at line ${number}.]` : text;
}

/** Yields the file's lines in batches, each line with its own line end. */
async function* linesOf(fd: number): AsyncIterable<string[]> {
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of createReadStream('', { fd })) {
    const lines: string[] = (rest + decoder.decode(chunk, { stream: true })).match(LINE) ?? [];
    rest = lines.pop() ?? '';
    yield lines;
  }
  yield (rest + decoder.decode()).match(LINE) ?? [];
}
