import type { Secrets } from '@claw/core';
import { type PackageInfo, RegistryApi, RegistryError } from '@claw/registry/client';
import { alreadyIn, type Destination } from './destination.ts';

export function toRegistry(url: string, secrets: Secrets): Destination {
  const api = new RegistryApi(url, secrets);
  return {
    name: api.url,
    async check(packed) {
      const { versions = [], latest } = (await publishedOn(url, packed.metadata.name, secrets)) ?? {};
      if (versions.some(({ version }) => version === packed.metadata.version)) throw alreadyIn(api.url);
      return versions.find(({ version }) => version === latest)?.signature ?? undefined;
    },
    async send({ tarball, metadata: { kind, name } }) {
      await api.publish(tarball);
      return `Install it with: claw ${kind} install ${name} --registry ${api.url}`;
    },
  };
}

/** What the registry has under this name, if anything. */
export async function publishedOn(
  url: string,
  name: string,
  secrets: Secrets,
): Promise<PackageInfo | undefined> {
  try {
    return await new RegistryApi(url, secrets).package(name);
  } catch (error) {
    if (error instanceof RegistryError && error.status === 404) return undefined;
    throw error;
  }
}
