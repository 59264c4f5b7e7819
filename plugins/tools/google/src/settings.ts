import type { SharedCtx } from './types.ts';

/** The owner's own Desktop OAuth client. */
export interface OAuthClient {
  id: string;
  secret: string;
  apiRoot?: string;
}

/** An address at Google, or the same path at `apiRoot`. */
export function toGoogleUrl(address: string, apiRoot?: string): URL {
  return new URL(apiRoot ? address.replace(/^https:\/\/[^/]+/, () => apiRoot.replace(/\/$/, '')) : address);
}

export function readClient({ config: { google = {} }, secrets }: SharedCtx): OAuthClient | undefined {
  const secret = google.clientSecretEnv && secrets.get(google.clientSecretEnv);
  return google.clientId && secret ? { id: google.clientId, secret, apiRoot: google.apiRoot } : undefined;
}

export function readCredentials(ctx: SharedCtx): { client: OAuthClient; refreshToken: string } | undefined {
  const [client, name] = [readClient(ctx), ctx.config.google?.refreshTokenEnv];
  const refreshToken = name && ctx.secrets.get(name);
  return client && refreshToken ? { client, refreshToken } : undefined;
}
