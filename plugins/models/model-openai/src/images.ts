import type { Attachment } from '@claw/core';
import { readImage } from '@claw/core/lib/provider';

/** @limit The size of an image that is sent to an OpenAI-compatible model. */
const MAX_IMAGE_BYTES = 20 * 2 ** 20;

/** The image as a `data:` URL, or a line of text to send in its place. */
export async function imageUrl(attachment: Attachment): Promise<{ url: string } | string> {
  const image = await readImage(attachment, MAX_IMAGE_BYTES);
  return typeof image === 'string' ? image : { url: `data:${image.mime};base64,${image.data}` };
}
