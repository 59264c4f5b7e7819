// An Agent Skills discovery index, as a folder for any web host.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { clip, isInside, readText, unlessMissing } from '@claw/core/lib';
import { INDEX_SCHEMA, openPackage, type Package, sha256, withoutScope } from '@claw/registry/client';
import isLower from 'semver/functions/lt.js';
import { alreadyIn, type Destination } from './destination.ts';
import type { Packed } from './pack.ts';

const MAX_DESCRIPTION_CHARS = 1024;

interface Index {
  $schema: string;
  skills: { name: string; description: string; type: string; url: string; digest: string }[];
}

/** The index lists one version of a skill. Earlier tarballs stay, for clients that hold an older index. */
export function toIndex(site: string, source: string): Destination {
  const folder = join(site, '.well-known/agent-skills');
  const indexFile = join(folder, 'index.json');
  if (isInside(source, site) && site !== source)
    throw new Error(`${site} is inside the skill, so it would be packed with it. Name a folder outside.`);

  async function listed(packed: Packed): Promise<Package | undefined> {
    const entry = readIndex(indexFile).skills.find(({ name }) => name === withoutScope(packed.metadata.name));
    const archive =
      entry?.type === 'archive' && unlessMissing(() => readFileSync(join(folder, basename(entry.url))));
    return archive ? openPackage(archive) : undefined;
  }

  return {
    name: site,
    async check(packed) {
      const { name, version } = packed.metadata;
      const earlier = unlessMissing(() => readFileSync(join(folder, fileName(packed))));
      if (earlier && !earlier.equals(packed.tarball)) throw alreadyIn(site);
      const current = await listed(packed);
      if (!current?.metadata.version) return current?.signature;
      if (current.metadata.name !== name)
        throw new Error(
          `${site} lists ${current.metadata.name}, and an index has no scopes. Rename ${name}.`,
        );
      if (isLower(version, current.metadata.version))
        throw new Error(
          `${site} lists ${name} ${current.metadata.version}, which is newer. Raise the version.`,
        );
      return current.signature;
    },
    async send(packed) {
      const index = readIndex(indexFile);
      const entry = {
        name: withoutScope(packed.metadata.name),
        description: clip(packed.metadata.description, MAX_DESCRIPTION_CHARS),
        type: 'archive',
        url: fileName(packed),
        digest: `sha256:${sha256(packed.tarball)}`,
      };
      const skills = [...index.skills.filter(({ name }) => name !== entry.name), entry];
      skills.sort((a, b) => (a.name < b.name ? -1 : 1));

      mkdirSync(folder, { recursive: true });
      writePublic(join(folder, entry.url), packed.tarball);
      writePublic(indexFile, `${JSON.stringify({ ...index, skills }, undefined, 2)}\n`);
      return `Serve that folder, with its .well-known, from any web host.\nInstall it with: claw skill install URL#${entry.name}`;
    },
  };
}

function fileName(packed: Packed): string {
  return `${withoutScope(packed.metadata.name)}-${packed.metadata.version}.tar.gz`;
}

function readIndex(file: string): Index {
  const text = readText(file);
  if (text === undefined) return { $schema: INDEX_SCHEMA, skills: [] };
  try {
    const index: Index = JSON.parse(text);
    if (index.$schema === INDEX_SCHEMA && index.skills.every(({ name, url }) => name && url)) return index;
  } catch {
    // Refused below, like any other file that is not an index.
  }
  throw new Error(`${file} is not a skills index of version 0.2.0. Repair it, or move it away.`);
}

/** A web server may be reading it, so it is replaced whole, and all may read it. */
function writePublic(file: string, data: string | Buffer): void {
  writeFileSync(`${file}.tmp`, data, { flush: true });
  renameSync(`${file}.tmp`, file);
}
