// The reading half of ClawHub's API, for its `clawhub` command. `@owner/slug` there is `@scope/name` here.
import { zipSync } from 'fflate';
import { Hono } from 'hono';
import type { PackageSummary, VersionInfo, VersionSummary } from '../../client/api.ts';
import { describeFinding, scopeOf, sha256, withoutScope } from '../../format/index.ts';
import { findPackage, type Item, versionInfo, versionsOf } from '../catalogue.ts';
import { refuse } from '../refusal.ts';
import { type Call, download, type Env, queryIn, signedIn, unpacked } from '../request.ts';
import { search } from '../search.ts';

/** How many versions back an installed copy is recognised. */
const RESOLVE_DEPTH = 50;

export function clawhubRoutes(): Hono<Env> {
  return new Hono<Env>()
    .get('/whoami', (c) => c.json({ user: { handle: signedIn(c).user } }))
    .get('/search', searchSkills)
    .get('/skills', listSkills)
    .get('/skills/:slug', showSkill)
    .get('/skills/:slug/versions', async (c) => {
      const versions = await versionsOf(c.var.db, await skillIn(c));
      return c.json({
        items: versions.filter(({ revoked }) => revoked === null).map(versionOf),
        nextCursor: null,
      });
    })
    .get('/skills/:slug/versions/:version', async (c) => {
      const item = await skillIn(c);
      const info = await versionInfo(c.var.db, item, c.req.param('version'));
      return c.json({ skill: skillOf(item), version: { ...versionOf(info), files: info.files } });
    })
    .get('/resolve', resolve)
    .get('/download', downloadZip)
    .post('*', () => refuse(405, 'This registry takes packages from `claw skill publish`.'));
}

async function searchSkills(c: Call): Promise<Response> {
  const hits = await search(c.var.db, queryIn(c, { kind: 'skill', limit: limitIn(c) }));
  const wanted =
    c.req.query('mode') === 'exact' ? hits.filter(({ name }) => name === c.req.query('q')) : hits;
  const results = wanted.map((hit, index) => ({
    ...skillOf(hit),
    score: 1 / (index + 1),
    version: hit.latest,
    downloads: hit.downloads,
    ownerHandle: handleOf(hit),
  }));
  return c.json({ results });
}

async function listSkills(c: Call): Promise<Response> {
  const { prefix, cursor, sort } = c.req.query();
  if (prefix) refuse(400, 'This registry has no search by prefix. Leave out --prefix.');
  const order = sort === 'downloads' ? sort : 'updated';
  const query = queryIn(c, {
    text: '',
    kind: 'skill',
    sort: order,
    limit: limitIn(c),
    offset: Number(cursor || 0),
  });
  const hits = await search(c.var.db, query);
  return c.json({
    items: hits.map((hit) => ({
      ...skillOf(hit),
      latestVersion: versionOf({ version: hit.latest!, published: hit.updated }),
    })),
    nextCursor: hits.length === query.limit ? String(query.offset + hits.length) : null,
  });
}

async function showSkill(c: Call): Promise<Response> {
  const item = await skillIn(c);
  const latest = await versionInfo(c.var.db, item, await latestOf(c, item));
  const { verdict, findings } = latest.scan;
  return c.json({
    skill: skillOf(item),
    latestVersion: versionOf(latest),
    owner: { handle: handleOf(item), displayName: latest.publisher },
    moderation: {
      isSuspicious: verdict === 'warn',
      isMalwareBlocked: verdict === 'block',
      summary: findings.map(describeFinding).join('\n') || null,
    },
  });
}

/** Says which version an installed copy is, so that `clawhub update` can tell it from an edited one. */
async function resolve(c: Call): Promise<Response> {
  const item = await skillIn(c);
  const latestVersion = { version: await latestOf(c, item) };
  for (const { version } of (await versionsOf(c.var.db, item)).slice(0, RESOLVE_DEPTH)) {
    const isMatch = fingerprint(await versionInfo(c.var.db, item, version)) === c.req.query('hash');
    if (isMatch) return c.json({ match: { version }, latestVersion });
  }
  return c.json({ match: null, latestVersion });
}

async function downloadZip(c: Call): Promise<Response> {
  const item = await skillIn(c);
  const version = c.req.query('version') ?? (await latestOf(c, item));
  const bytes = zipSync(Object.fromEntries(await unpacked(c, item, version)), { level: 1 });
  return download(c, item, version, { bytes, type: 'zip' });
}

/** A bare slug never falls back to a scope, where anyone could have put that name. */
async function skillIn(c: Call): Promise<Item> {
  const [slug, handle] = [c.req.param('slug') ?? c.req.query('slug') ?? '', c.req.query('ownerHandle')];
  const item = await findPackage(c.var.db, handle ? `@${handle}/${slug}` : slug);
  // The command looks for these very words.
  return item?.kind === 'skill' ? item : refuse(404, 'Skill not found');
}

async function latestOf(c: Call, item: Item): Promise<string> {
  if (item.latest) return item.latest;
  const reason = (await versionsOf(c.var.db, item)).find(({ revoked }) => revoked !== null)?.revoked;
  return refuse(
    410,
    reason ? `${item.name} was revoked: ${reason}` : `Every version of ${item.name} is yanked.`,
  );
}

function limitIn(c: Call): number {
  return Math.min(Number(c.req.query('limit') || 25), 100);
}

function handleOf({ name }: PackageSummary): string | null {
  return scopeOf(name)?.slice(1) ?? null;
}

function skillOf({ name, description, latest, downloads, created, updated }: PackageSummary): object {
  return {
    slug: withoutScope(name),
    displayName: name,
    summary: description,
    tags: { latest },
    stats: { downloads },
    createdAt: created,
    updatedAt: updated,
  };
}

/** With no licence: the command refuses any but MIT-0. */
function versionOf({ version, published }: Pick<VersionSummary, 'version' | 'published'>): object {
  return { version, createdAt: published, changelog: '' };
}

/** As the command computes it from an installed folder. */
function fingerprint({ files }: VersionInfo): string {
  const counted = files
    .filter(({ path }) => !/(^|\/)\./.test(path))
    .toSorted((a, b) => a.path.localeCompare(b.path));
  return sha256(counted.map((file) => `${file.path}:${file.sha256}`).join('\n'));
}
