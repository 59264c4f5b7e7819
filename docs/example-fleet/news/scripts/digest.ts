// Writes one headline into the morning brief. The model only chooses: the words are the headline's own.
import { readFileSync } from 'node:fs';
import { infer, main, own, writeBrief } from '../../shared/script.ts';

main(() => {
  const headlines: string[] = JSON.parse(readFileSync(own('headlines.json'), 'utf8'));
  if (headlines.length === 0) return { headlines: 0 };

  const schema = { type: 'object', properties: { headline: { enum: headlines } }, required: ['headline'] };
  const question = 'Which of these headlines matters most to the user?';
  const { headline } = infer<{ headline: string }>(question, headlines.join('\n'), schema);
  writeBrief(`Top story: ${headline}.`);
  return { headlines: headlines.length };
});
