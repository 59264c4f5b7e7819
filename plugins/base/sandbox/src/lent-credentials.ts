interface LentCredential {
  origins: string[];
  username: string;
  secret: string;
  placeholder: string;
}

/**
 * The owner's credentials that a command has been lent. For a host that may only be read from, it holds a
 * placeholder, which is worth nothing elsewhere, and the proxy puts the real value in on the way to that host.
 */
export class LentCredentials {
  readonly #credentials: LentCredential[] = [];

  /** Returns the placeholder. */
  lend(loan: Omit<LentCredential, 'placeholder'>): string {
    const placeholder = `claw-placeholder-${crypto.randomUUID()}`;
    this.#credentials.push({ ...loan, placeholder });
    return placeholder;
  }

  /** An Authorization header with the real value in it. Nothing, unless it holds what was lent for this origin. */
  redeem(origin: string, authorization = ''): string | undefined {
    const [, scheme, value = ''] = /^(basic|bearer|token) +(\S+)$/i.exec(authorization) ?? [];
    const isBasic = scheme?.toLowerCase() === 'basic';
    const given = isBasic
      ? Buffer.from(value, 'base64')
          .toString()
          .replace(/^[^:]*:/, '')
      : value;
    const loan = this.#credentials.find(
      ({ origins, secret, placeholder }) => origins.includes(origin) && [placeholder, secret].includes(given),
    );
    if (!loan) return undefined;
    // The name is the loan's too, since some hosts take a token there, which could be a stranger's.
    const pair = Buffer.from(`${loan.username}:${loan.secret}`).toString('base64');
    return `${scheme} ${isBasic ? pair : loan.secret}`;
  }
}
