import { oneLine } from '@claw/core/lib';
import { fetchBytes } from '@claw/core/lib/http';
import type { Ctx } from './types.ts';

/** The owner's own Desktop OAuth client. */
export interface OAuthClient {
  id: string;
  secret: string;
  apiRoot?: string;
}

export interface Tokens {
  access_token: string;
  expires_in: number;
  scope: string;
  refresh_token?: string;
  id_token?: string;
  /** Only where the sign-in will run out. */
  refresh_token_expires_in?: number;
}

export const SEVEN_DAYS = `While your Cloud project's app is in "Testing", Google ends a sign-in after 7 days. To keep it, choose "Publish app" at https://console.cloud.google.com/auth/audience and then sign in again.`;

const FIXES: Record<string, string> = {
  invalid_grant: `Google has ended the sign-in. Run \`claw auth google\` again. ${SEVEN_DAYS} Changing your password ends it too.`,
  invalid_client:
    'Google does not know the OAuth client or its secret. Download its JSON again, and run `claw auth google FILE`.',
  deleted_client:
    'The OAuth client was deleted. Make a new one of the type "Desktop app", and run `claw auth google FILE`.',
};

/** An address at Google, or the same path at `apiRoot`. */
export function toGoogleUrl(address: string, apiRoot?: string): URL {
  return new URL(apiRoot ? address.replace(/^https:\/\/[^/]+/, () => apiRoot.replace(/\/$/, '')) : address);
}

export function readClient({ config: { google = {} }, secrets }: Ctx): OAuthClient | undefined {
  const secret = google.clientSecretEnv && secrets.get(google.clientSecretEnv);
  return google.clientId && secret ? { id: google.clientId, secret, apiRoot: google.apiRoot } : undefined;
}

export function readCredentials(ctx: Ctx): { client: OAuthClient; refreshToken: string } | undefined {
  const [client, name] = [readClient(ctx), ctx.config.google?.refreshTokenEnv];
  const refreshToken = name && ctx.secrets.get(name);
  return client && refreshToken ? { client, refreshToken } : undefined;
}

export async function requestTokens(client: OAuthClient, grant: Record<string, string>): Promise<Tokens> {
  const { status, text } = await post(
    'token',
    { ...grant, client_id: client.id, client_secret: client.secret },
    client,
  );
  if (status === 200) return JSON.parse(text);
  const code = /"error":\s*"(\w+)"/.exec(text)?.[1] ?? '';
  if (code === 'invalid_grant' && grant.code)
    throw new Error(
      'Google refused the code, which works once and for a few minutes. Run the command again.',
    );
  throw new Error(FIXES[code] ?? `Google gave no token (HTTP ${status}): ${oneLine(text, 200)}`);
}

/** A token that Google has ended already counts as revoked. */
export async function revoke(client: OAuthClient, token: string): Promise<void> {
  const { status } = await post('revoke', { token }, client);
  if (status !== 200 && status !== 400) throw new Error(`Google answered with HTTP ${status}.`);
}

async function post(
  path: string,
  form: Record<string, string>,
  { apiRoot }: OAuthClient,
): Promise<{ status: number; text: string }> {
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  const request = { method: 'POST', headers, body: new URLSearchParams(form).toString() };
  const { status, bytes } = await fetchBytes(toGoogleUrl(`https://oauth2.googleapis.com/${path}`, apiRoot), {
    ...request,
    timeoutMs: 30_000,
    maxBytes: 2 ** 20,
  });
  return { status, text: bytes.toString() };
}
