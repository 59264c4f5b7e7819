import { messageOf, plural } from '@claw/core/lib';
import { extractText, getDocumentProxy } from 'unpdf';
import type { DocumentText } from './read.ts';

/** The text of each page under a heading. It reads no further page once `whyStop` gives a reason. */
export async function pdfText(
  bytes: Buffer,
  whyStop: (characters: number) => string | undefined,
): Promise<DocumentText> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes)).catch((error: Error) => {
    const why = error.name === 'PasswordException' ? 'needs a password' : `is damaged (${messageOf(error)})`;
    throw new Error(`it is a PDF that ${why}`, { cause: error });
  });
  let [whole, pagesRead, blankPages] = ['', 0, 0];
  let reason: string | undefined;
  while (pagesRead < pdf.numPages && !reason) {
    const page = ++pagesRead;
    const { text } = await extractText(pdf, { pages: [page], mergePages: true });
    whole += `## Page ${page} of ${pdf.numPages}\n\n${text.trim()}\n\n`;
    if (text.trim() === '') blankPages++;
    reason = whyStop(whole.length);
  }
  const cut =
    pagesRead < pdf.numPages
      ? `Only pages 1 to ${pagesRead} of ${pdf.numPages} were read, ${reason}.`
      : undefined;
  if (blankPages === pdf.numPages)
    throw new Error('it is a PDF with no text that can be extracted, such as a scan');
  const unsearched =
    blankPages > 0
      ? `No text could be extracted from ${plural(blankPages, 'page')}, such as scans.`
      : undefined;
  return { text: whole.trimEnd(), cut, unsearched };
}
