import { join } from 'node:path';
import type { OperationCaller } from '@claw/core';
import { newSecretKey, publicKeyOf } from '@claw/registry/client';
import type { Ctx } from './terminal.ts';

/** The secret that holds the author's key. As with any secret, the environment's value wins. */
export const SIGNING_KEY = 'CLAW_SIGNING_KEY';

/** The author's secret key, which is made on first use. */
export function signingKey(ctx: Ctx, { warn }: OperationCaller): string {
  const existing = ctx.secrets.get(SIGNING_KEY);
  if (existing) return existing;
  const key = newSecretKey();
  ctx.secrets.set(SIGNING_KEY, key);
  const file = join(ctx.use('host').home, 'secrets.env');
  warn(`Made your signing key, ${publicKeyOf(key)}`);
  warn(`It is ${SIGNING_KEY} in ${file}. Back it up: your users will expect it on every update.`);
  return key;
}
