import type { Secrets } from '@claw/core';
import { oneLine } from '@claw/core/lib';
import { registryUrl, withoutScope } from '@claw/registry/client';
import { confirm, download, HttpError, jsonOf } from '@claw/registry/client/install';
import type { Destination } from './destination.ts';
import type { Packed } from './pack.ts';

export interface ClawHubFlags {
  acceptMit0?: boolean;
  changelog?: string;
}

/** ClawHub writes these itself, so the signature must not cover them. */
export const DROPPED_BY_CLAWHUB = ['skill-card.md', '_meta.json'];

const TOKEN = 'CLAWHUB_TOKEN';
const TERMS =
  'ClawHub publishes every skill under the MIT-0 licence: anyone may use, change and sell it, with no credit to you.';

export function toClawHub(
  address: string,
  flags: ClawHubFlags,
  secrets: Secrets,
  warn: (text: string) => void,
): Destination {
  const url = registryUrl(address);

  async function request<Answer>(path: string, body?: FormData): Promise<Answer> {
    const token = secrets.get(TOKEN);
    if (!token) throw new Error(`Make a token on ${url}, and store it with: claw secret set ${TOKEN}`);
    try {
      const headers = { authorization: `Bearer ${token}` };
      // A redirect could lead the token anywhere.
      return jsonOf(
        await download(`${url}/api/v1/${path}`, { method: body && 'POST', headers, body, redirect: 'error' }),
      );
    } catch (error) {
      if (!(error instanceof HttpError) || error.status !== 401) throw error;
      throw new Error(`${url} does not accept the token. Store another with: claw secret set ${TOKEN}`, {
        cause: error,
      });
    }
  }

  return {
    name: url,
    async check(packed) {
      if (!/^(?=.{3,96}$)[a-z\d]+(-[a-z\d]+)*$/.test(withoutScope(packed.metadata.name)))
        throw new Error('On ClawHub a name is 3 to 96 lower-case letters, digits and single hyphens.');
      return undefined;
    },
    async send(packed) {
      const { user } = await request<{ user: { handle: string } }>('whoami');
      await agreeToLicence(packed, flags, warn);
      const owner = /^@([^/]+)/.exec(packed.metadata.name)?.[1] ?? user.handle;
      const answer = await request<{ publicationStatus?: string }>('skills', formOf(packed, owner, flags));
      const when =
        answer.publicationStatus === 'pending' ? "Once ClawHub's scan has passed, install" : 'Install';
      return `${when} it with: claw skill install clawhub:@${oneLine(owner, 100)}/${withoutScope(packed.metadata.name)}`;
    },
  };
}

/** A licence cannot be taken back, so `--yes` does not answer this. */
async function agreeToLicence(
  { metadata: { license } }: Packed,
  { acceptMit0 }: ClawHubFlags,
  warn: (text: string) => void,
): Promise<void> {
  warn(
    license && license !== 'MIT-0'
      ? `${TERMS} That holds although SKILL.md says ${oneLine(String(license), 80)}.`
      : TERMS,
  );
  if (acceptMit0) return;
  if (!process.stdin.isTTY)
    throw new Error('you have not agreed to that licence. If you do, add --accept-mit0');
  await confirm('Release it under MIT-0?');
}

function formOf(packed: Packed, ownerHandle: string, { changelog = '' }: ClawHubFlags): FormData {
  const [slug, { version }] = [withoutScope(packed.metadata.name), packed.metadata];
  const payload = { slug, displayName: slug, ownerHandle, version, changelog, tags: ['latest'] };
  const form = new FormData();
  form.set('payload', JSON.stringify({ ...payload, acceptLicenseTerms: true }));
  for (const [path, data] of packed.files) form.append('files', new Blob([new Uint8Array(data)]), path);
  return form;
}
