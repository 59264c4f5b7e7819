import type { CliRun } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { askConsent } from '@claw/core/lib/consent';
import {
  auth,
  type AuthProvider,
  extractWWWAuthenticateParams,
  type FetchLike,
  OAuthError,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  refreshAuthorization,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { type SharedCtx, secretName } from './settings.ts';

const FORMAT = 1;

/** What a sign-in leaves in secrets.env. Its tokens go to `server` and to their issuer, and nowhere else. */
interface Login {
  format: number;
  server: string;
  client: StoredOAuthClientInformation;
  tokens: StoredOAuthTokens;
  discovery: OAuthDiscoveryState;
}

export interface LoginOptions {
  clientId?: string;
  clientSecretEnv?: string;
  port?: number;
}

const fetchFn: FetchLike = (url, init) => fetch(url, { signal: AbortSignal.timeout(30_000), ...init });

/** `claw mcp login`. The earlier sign-in stays until the new one has worked. */
export async function logIn(
  ctx: SharedCtx,
  name: string,
  serverUrl: URL,
  run: CliRun<LoginOptions>,
): Promise<void> {
  const { clientId, clientSecretEnv, port } = run.options;
  const secret = clientSecretEnv && ctx.secrets.get(clientSecretEnv);
  if (clientSecretEnv && !secret)
    throw new Error(`Store the secret first: claw secret set ${clientSecretEnv}`);

  const login: Partial<Login> = {
    client: clientId ? { client_id: clientId, client_secret: secret } : undefined,
  };
  const options = { serverUrl, fetchFn, ...(await challengeOf(serverUrl)) };
  let provider!: OAuthClientProvider;
  const { query } = await askConsent({
    port,
    say: run.warn,
    async page(redirectUrl, state) {
      const page = Promise.withResolvers<URL>();
      provider = providerFor(login, redirectUrl, state, page.resolve);
      await auth(provider, options).catch((error: Error) => {
        const hint =
          'If it takes only a token, add it again with --token-env. If you have an OAuth client for it, give --client-id.';
        throw new Error(`The sign-in to ${name} cannot begin: ${oneLine(error.message, 300)}\n${hint}`);
      });
      return page.promise;
    },
  });
  await auth(provider, {
    ...options,
    authorizationCode: query.get('code')!,
    iss: query.get('iss') ?? undefined,
  });
  save(ctx, name, { ...(login as Login), format: FORMAT, server: addressOf(serverUrl) });
}

/** Gives the stored token, and renews it when the server refuses it. */
export function storedLogin(ctx: SharedCtx, name: string, url: URL): AuthProvider {
  const read = (): Login | undefined => {
    const login: Partial<Login> = JSON.parse(ctx.secrets.get(secretName(name, 'OAUTH')) ?? '{}');
    return login.format === FORMAT && login.server === addressOf(url)
      ? masked(ctx, name, login as Login)
      : undefined;
  };

  async function renew(): Promise<void> {
    const login = read();
    if (!login?.tokens.refresh_token) throw new UnauthorizedError();
    const {
      authorizationServerUrl,
      authorizationServerMetadata: metadata,
      resourceMetadata,
    } = login.discovery;
    const tokens = await refreshAuthorization(authorizationServerUrl, {
      metadata,
      clientInformation: login.client,
      refreshToken: login.tokens.refresh_token,
      resource: resourceMetadata?.resource,
      fetchFn,
    }).catch((error: unknown) => {
      // An outage of the issuer is no reason to sign in again.
      const isFinal = error instanceof OAuthError && /^(invalid|unauthorized)_/.test(error.code);
      throw isFinal ? new UnauthorizedError() : error;
    });
    save(ctx, name, { ...login, tokens });
  }

  // A refresh token may work only once, so calls that are refused together share one renewal.
  let renewal: Promise<void> | undefined;
  return {
    token: async () => read()?.tokens.access_token,
    onUnauthorized: () => (renewal ??= renew().finally(() => (renewal = undefined))),
  };
}

/** A server's 401 may say where its metadata is, and which scopes it wants. */
async function challengeOf(url: URL): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await fetchFn(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
  }).catch((error: Error) => Promise.reject(new Error(`${url.host} cannot be reached.`, { cause: error })));
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

function providerFor(
  login: Partial<Login>,
  redirectUrl: string,
  state: string,
  redirect: (page: URL) => void,
): OAuthClientProvider {
  let verifier = '';
  return {
    redirectUrl,
    clientMetadata: {
      client_name: 'claw',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      token_endpoint_auth_method: 'none',
    },
    sdkLogger: {},
    state: () => state,
    redirectToAuthorization: redirect,
    clientInformation: () => login.client,
    saveClientInformation: (client) => void (login.client = client),
    tokens: () => login.tokens,
    saveTokens: (tokens) => void (login.tokens = tokens),
    discoveryState: () => login.discovery,
    saveDiscoveryState: (discovery) => void (login.discovery = discovery),
    codeVerifier: () => verifier,
    saveCodeVerifier: (value) => void (verifier = value),
  };
}

function save(ctx: SharedCtx, name: string, login: Login): void {
  // An apostrophe would end the value in secrets.env.
  ctx.secrets.set(
    secretName(name, 'OAUTH'),
    JSON.stringify(masked(ctx, name, login)).replaceAll("'", String.raw`\u0027`),
  );
}

function masked(ctx: SharedCtx, name: string, login: Login): Login {
  for (const value of [login.tokens.access_token, login.tokens.refresh_token, login.client.client_secret])
    if (value) ctx.use('host').mask(secretName(name, 'OAUTH'), value);
  return login;
}

function addressOf({ origin, pathname }: URL): string {
  return origin + pathname;
}
