import { clip, imageType, MAX_IMAGE_BYTES } from '@claw/core/lib';
import { getEncoding } from 'encoding-sniffer/sniffer';

const MAX_CHARACTERS = 2_000_000;
/** How far into a page its charset is looked for. Many declare it later than the standard allows. */
const HEAD_BYTES = 16 * 1024;
const BOM_BYTES = 3;

export interface Job {
  url: string;
  /** The Content-Type header. */
  type: string;
  /** Keep the parts of a page that surround its content. */
  full: boolean;
}

/** One of the three. */
export interface Reading {
  text?: string;
  image?: Uint8Array;
  problem?: string;
}

/** Makes of a download what a model can read, or throws. */
export async function read(bytes: Buffer, job: Job): Promise<Reading> {
  if (imageType(bytes)) {
    if (bytes.length > MAX_IMAGE_BYTES) throw new Error('it is an image over the 3.75 MB that a model takes');
    return { image: bytes };
  }
  const isPdf = bytes.toString('latin1', 0, 1024).trimStart().startsWith('%PDF-');
  const text = isPdf
    ? await (await import('./pdf.ts')).pdfText(bytes, MAX_CHARACTERS)
    : await textOf(bytes, job);
  if (text.trim() === '') throw new Error('it is empty');
  if (text.length <= MAX_CHARACTERS) return { text };
  return {
    text: `${clip(text, MAX_CHARACTERS)}\n\n[The rest is left out, past the limit of 2,000,000 characters.]`,
  };
}

async function textOf(bytes: Buffer, job: Job): Promise<string> {
  const type = job.type.split(';')[0]!.trim().toLowerCase();
  const isHtml = type
    ? type.includes('html')
    : /^\W*<(!doctype html|html)/i.test(bytes.toString('latin1', 0, 200));
  const isXml = /^(text|application)\/(\w+\+)?xml$/.test(type);
  const encoding = getEncoding(bytes, {
    transportLayerEncodingLabel: /charset=["']?([\w-]+)/i.exec(job.type)?.[1],
    defaultEncoding: 'utf-8',
    maxBytes: isHtml || isXml ? HEAD_BYTES : BOM_BYTES,
  });
  const text = new TextDecoder(encoding).decode(bytes);

  if (isHtml) return (await import('./html.ts')).pageMarkdown(text, job);
  if (isXml) return (await import('./feed.ts')).feedMarkdown(text, job.url) ?? text;
  if (text.includes('\0'))
    throw new Error(`it is ${clip(type, 60) || 'a file'}, and not text, a PDF or an image`);
  // These escapes are common in JSON, and would hide its URLs.
  if (type.endsWith('json'))
    return text.replaceAll(
      /\\(\\|\/|u0026)/g,
      (escape) => ({ '\\/': '/', '\\u0026': '&' })[escape] ?? escape,
    );
  return text.replaceAll('\r\n', '\n');
}
