import { replaceFile } from '@claw/core/lib';
import type { Cookie, BrowserProfile } from '../protocol.ts';
import { signInsFile, readSignIns, getCookieSite } from '../sites.ts';

const SIGN_IN_PATH = /\b(log-?in|sign[-_]?in|o?auth\w{0,9}|magic|callback|sso|verify|session)\b/i;

/** The sites at which a profile is signed in. Nearly every site sets cookies, so those do not tell. */
export class SignIns {
  readonly #file: string;
  readonly #sites: Set<string>;

  /** In a profile that has no record, any of its `cookies` may be a sign-in. */
  constructor(profile: BrowserProfile, cookies: Cookie[]) {
    const recorded = readSignIns(profile);
    this.#file = signInsFile(profile);
    this.#sites = new Set(recorded ?? cookies.map(({ domain }) => getCookieSite(domain)));
    if (!recorded) this.#save();
  }

  has(hostname: string): boolean {
    return this.#sites.has(getCookieSite(hostname));
  }

  add(hostnames: string[]): void {
    const before = this.#sites.size;
    for (const hostname of hostnames) this.#sites.add(getCookieSite(hostname));
    if (this.#sites.size > before) this.#save();
  }

  #save(): void {
    replaceFile(this.#file, JSON.stringify([...this.#sites]));
  }
}

/** Whether opening it may sign the browser in, as a mailed link or the way back from "Sign in with…" does. */
export function isSignInLink({ pathname, searchParams }: URL): boolean {
  if (searchParams.has('code') && searchParams.has('state')) return true;
  const hasKey =
    searchParams.keys().some((name) => /code|token|ticket|key/i.test(name)) || /\w{20}/.test(pathname);
  return hasKey && SIGN_IN_PATH.test(pathname);
}
