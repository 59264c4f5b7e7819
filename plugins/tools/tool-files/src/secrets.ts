import type { Context } from '@claw/core';
import type manifest from './manifest.ts';

/** What the model reads in the place of a secret. */
export const LABEL = /\[secret (\w+)\]/g;

/**
 * Puts back the secrets that the model was shown as labels when it read this file, so that writing the file does
 * not replace a key with its label. A secret that the file did not hold never enters it.
 */
export function withSecretsOf(ctx: Context<typeof manifest>, file: string | undefined, text: string): string {
  if (file === undefined || text.search(LABEL) === -1) return text;
  const shown = ctx.use('host').redact(file);
  return text.replaceAll(LABEL, (label, name: string) => {
    if (!shown.includes(label)) return label;
    const value = shown === file ? undefined : ctx.secrets.get(name);
    const held = !!value && file.includes(value);
    if (held && !file.includes(label)) return value;
    if (!held && file.includes(label)) return label;
    throw new Error(
      `${label} stands for a secret in this file, and claw cannot tell how to write it back. Nothing was changed. Use \`edit\` on the text around it.`,
    );
  });
}
