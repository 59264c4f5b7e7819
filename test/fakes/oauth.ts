import { hash } from 'node:crypto';

const refuse = (error: string, status = 400) => Response.json({ error }, { status });

/** The authorization-code grant with PKCE, as strict as the standards allow. */
export function codeGrant({ rotates = false } = {}) {
  const codes = new Map<string, URLSearchParams>();
  const refreshTokens = new Map<string, URLSearchParams>();
  /** Each live token, with the query of the consent that it came from. */
  const accessTokens = new Map<string, URLSearchParams>();

  function issue(consent: URLSearchParams, withRefresh: boolean) {
    const [access_token, refresh_token] = [`access-${crypto.randomUUID()}`, `refresh-${crypto.randomUUID()}`];
    accessTokens.set(access_token, consent);
    if (withRefresh) refreshTokens.set(refresh_token, consent);
    const scope = consent.get('scope') ?? undefined;
    return {
      access_token,
      token_type: 'Bearer',
      expires_in: 3599,
      scope,
      ...(withRefresh && { refresh_token }),
    };
  }

  return {
    accessTokens,
    refreshTokens,
    issue,
    /** The consent page, with a user who agrees at once. */
    authorize(query: URLSearchParams, more: Record<string, string> = {}) {
      const hasPkce = query.get('code_challenge_method') === 'S256' && query.get('code_challenge');
      if (query.get('response_type') !== 'code' || !hasPkce) return refuse('invalid_request');
      const code = crypto.randomUUID();
      codes.set(code, query);
      const answer = new URLSearchParams({
        state: query.get('state')!,
        ...(!more.error && { code }),
        ...more,
      });
      return Response.redirect(`${query.get('redirect_uri')}?${answer}`, 302);
    },
    token(form: URLSearchParams, decorate = (tokens, _consent) => tokens) {
      const isRefresh = form.get('grant_type') === 'refresh_token';
      if (!isRefresh && form.get('grant_type') !== 'authorization_code')
        return refuse('unsupported_grant_type');
      const [known, key] = isRefresh
        ? [refreshTokens, form.get('refresh_token')!]
        : [codes, form.get('code')!];
      const consent = known.get(key);
      if (!isRefresh || rotates) known.delete(key);
      const same = ['client_id', 'resource', ...(isRefresh ? [] : ['redirect_uri'])];
      if (!consent || same.some((name) => consent.get(name) !== form.get(name)))
        return refuse('invalid_grant');
      if (
        !isRefresh &&
        hash('sha256', form.get('code_verifier') ?? '', 'base64url') !== consent.get('code_challenge')
      )
        return refuse('invalid_grant');
      return Response.json(decorate(issue(consent, !isRefresh || rotates), consent));
    },
  };
}

export const bearerOf = (request: Request) =>
  /^Bearer (.+)/.exec(request.headers.get('authorization') ?? '')?.[1];
export const formOf = async (request: Request) =>
  new URLSearchParams(
    request.headers.get('content-type')?.startsWith('application/x-www-form-urlencoded')
      ? await request.text()
      : '',
  );
