import { messageOf } from '@claw/core/lib';
import { extractText, getDocumentProxy } from 'unpdf';

/** The text of each page under a heading, up to the page that passes `enough` characters. */
export async function pdfText(bytes: Buffer, enough: number): Promise<string> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes)).catch((error: Error) => {
    const why = error.name === 'PasswordException' ? 'needs a password' : `is damaged (${messageOf(error)})`;
    throw new Error(`it is a PDF that ${why}`, { cause: error });
  });
  let [whole, hasText] = ['', false];
  for (let page = 1; page <= pdf.numPages && whole.length <= enough; page++) {
    const { text } = await extractText(pdf, { pages: [page], mergePages: true });
    whole += `## Page ${page} of ${pdf.numPages}\n\n${text.trim()}\n\n`;
    hasText ||= text.trim() !== '';
  }
  if (!hasText) throw new Error('it is a PDF with no text that can be extracted, such as a scan');
  return whole.trimEnd();
}
