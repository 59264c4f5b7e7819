// Stored messages may come from any provider. These put their parts in forms that every server takes.
import { readFile, stat } from 'node:fs/promises';
import type { Attachment, ToolCall } from '../../contracts/index.ts';
import { imageType, isModelImage } from '../conversation/images.ts';
import { isRecord } from '../../lib/settings.ts';

export const NO_ANSWER = '(no answer)';
export const NO_OUTPUT = '(no output)';
export const NO_MESSAGE = '(empty message)';

/** The calls of one request. Servers check old calls too, so a bad one would fail every later request. */
export class WireCalls {
  readonly #validId: RegExp;
  readonly #latest = new Map<string, string>();
  readonly #used = new Set<string>();

  constructor(validId: RegExp) {
    this.#validId = validId;
  }

  /** The call with a valid name, arguments that parse, and an id that is valid and unique in the request. */
  add({ id, name, arguments: args }: ToolCall): ToolCall {
    const sent = this.#validId.test(id) && !this.#used.has(id) ? id : `call_claw_${this.#used.size}`;
    this.#used.add(sent);
    this.#latest.set(id, sent);
    return {
      id: sent,
      name: name.replaceAll(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
      arguments: jsonObject(args) ? args.toWellFormed() : '{}',
    };
  }

  /** The id under which the result of this call goes. */
  idOf(id: string): string {
    return this.#latest.get(id) ?? id;
  }
}

/** The image in base64, or a line of text that tells the model why it is missing. */
export async function readImage(
  { name, mime, path }: Attachment,
  maxBytes: number,
): Promise<{ mime: string; data: string } | string> {
  const omitted = (why: string): string => `[The image ${name} cannot be shown: ${why}.]`;
  if (!isModelImage(mime)) return omitted('only PNG, JPEG, GIF and WebP can');
  try {
    if ((await stat(path)).size > maxBytes)
      return omitted(`it is over ${Number((maxBytes / 2 ** 20).toFixed(1))} MiB`);
    const bytes = await readFile(path);
    // Anthropic refuses an image that is not of the type that it claims.
    return { mime: imageType(bytes) ?? mime, data: bytes.toString('base64') };
  } catch {
    return omitted('its file can no longer be read');
  }
}

/** The object that `text` spells in JSON, if it does. */
export function jsonObject(text: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
