import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import { getDomain } from 'tldts';
import type { BrowserProfile } from './protocol.ts';

/** The name under which hosts can share cookies: `example.co.uk` for `www.example.co.uk`. */
export function getCookieSite(hostname: string): string {
  const name = hostname.replaceAll(/^\.|\.$/g, '');
  return getDomain(name, { allowPrivateDomains: true }) ?? name;
}

/** A host as the owner would name it. */
export function getDisplayHost({ host }: URL): string {
  return host.replace(/^www\.(?=.+\.)/, '');
}

/** Whether a URL is at this place or below it. `github.io` does not hold the pages that strangers have there. */
export function isAtHost(place: string, url: URL): boolean {
  return `.${getDisplayHost(url)}`.endsWith(`.${place}`) && sharesSite(place, url);
}

export function sharesSite(place: string, url: URL): boolean {
  return getCookieSite(place.replace(/:\d+$/, '')) === getCookieSite(url.hostname);
}

export function signInsFile({ dir }: BrowserProfile): string {
  return join(dir, 'sign-ins.v1.json');
}

/** The sites at which a profile is signed in, if that has been recorded. */
export function readSignIns(profile: BrowserProfile): string[] | undefined {
  const text = readText(signInsFile(profile));
  return text === undefined ? undefined : (JSON.parse(text) as string[]);
}
