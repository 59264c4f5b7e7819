import { oneLine } from '@claw/core/lib';
import { Collector, type Files } from '../../format/files.ts';
import { INDEX_SCHEMA, readArchive } from '../../format/index.ts';
import { some } from './choose.ts';
import { checkHash, download, HttpError, jsonOf, linkedUrl } from './download.ts';
import type { Market, Release, SourceOf } from './types.ts';

const INDEX_PATHS = ['.well-known/agent-skills/index.json', '.well-known/skills/index.json'];

interface Index {
  $schema?: string;
  skills: Entry[];
}

/** Version 0.2.0 has `type`, `url` and `digest`. Version 0.1.0 has `files`. */
interface Entry {
  name: string;
  type?: string;
  url?: string;
  digest?: string;
  files?: string[];
}

export async function fromIndex(source: SourceOf<'index'>, market: Market): Promise<Release> {
  if (market.kind !== 'skill') throw new Error('an index lists only skills. A git URL ends in .git');
  const { index, url } = await findIndex(source.url, market);
  if (index.$schema !== undefined && index.$schema !== INDEX_SCHEMA) {
    throw new Error(
      `its index has a schema that this claw does not know: ${isText(index.$schema) ? oneLine(index.$schema, 200) : 'it is not a URL'}`,
    );
  }
  const isKnown = (entry?: Entry): boolean =>
    isText(entry?.name) &&
    (index.$schema
      ? ['archive', 'skill-md'].includes(entry.type ?? '')
      : Array.isArray(entry.files) && entry.files.every(isText));
  const entries = index.skills.filter(isKnown);
  const [entry, second] = entries.filter(({ name }) => !source.pick || name === source.pick);
  if (!entry || (second && !source.pick)) {
    const names = some(entries.map(({ name }) => name));
    throw new Error(
      names ? `name one skill, as ${source.url}#NAME. It has ${names}` : 'its index lists no skills',
    );
  }
  return {
    source: { ...source, pick: entry.name },
    warnings: index.$schema ? [] : ['its index is of an old kind, with no hashes to check the files against'],
    load: () => (index.$schema ? loadArtifact(entry, url, market) : loadFiles(entry, url, market)),
  };
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value.isWellFormed();
}

/** Only below the given address: the index at the top of a shared host may be someone else's. */
async function findIndex(base: string, { signal }: Market): Promise<{ index: Index; url: string }> {
  const places = base.endsWith('.json')
    ? [base]
    : INDEX_PATHS.map((path) => `${base.replace(/\/$/, '')}/${path}`);
  for (const place of places) {
    const found = await download(place, { signal }).catch((error: unknown) => {
      if (!(error instanceof HttpError) || error.status !== 404) throw error;
    });
    if (!found || found.type.includes('html')) continue;
    const index = jsonOf<Index>(found);
    if (Array.isArray(index.skills)) return { index, url: found.url };
  }
  throw new Error(`there is no skills index at ${places[0]}. A git URL ends in .git`);
}

async function loadArtifact({ type, url, digest }: Entry, base: string, { signal }: Market): Promise<Files> {
  if (!isText(url) || !isText(digest) || !digest.startsWith('sha256:'))
    throw new Error('its entry in the index lacks a url or a digest');
  const { bytes } = await download(linkedUrl(url, base), { signal });
  checkHash(bytes, digest.slice('sha256:'.length), 'the download');
  return type === 'archive' ? readArchive(bytes) : new Map([['SKILL.md', bytes]]);
}

async function loadFiles({ name, files = [] }: Entry, base: string, { signal }: Market): Promise<Files> {
  const collector = new Collector();
  for (const path of files) {
    const address = [name, ...path.split('/')].map(encodeURIComponent).join('/');
    const { bytes } = await download(linkedUrl(address, base), { signal });
    await collector.add(path, bytes.length, () => bytes);
  }
  return collector.finish();
}
