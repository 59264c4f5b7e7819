// Agent Skills discovery indexes, which `npx skills add URL` reads: one for each skill, and one of the most used.
import { Hono } from 'hono';
import { INDEX_SCHEMA, withoutScope } from '../../format/index.ts';
import { type Call, type Env, PACKAGE } from '../request.ts';

const INDEX = '/.well-known/agent-skills/index.json';
/** The format has no paging, and `skills` downloads every entry before it offers a choice. */
const MAX_ENTRIES = 100;

export function wellKnownRoutes(): Hono<Env> {
  return new Hono<Env>()
    .get('/.well-known/clawhub.json', (c) => c.json({ apiBase: c.var.url }))
    .get(INDEX, (c) => index(c))
    .get(`${PACKAGE}${INDEX}`, (c) => index(c, c.req.param('name')));
}

async function index(c: Call, only?: string): Promise<Response> {
  const rows = await c.var.db
    .selectFrom('packages')
    .innerJoin('versions', (join) => join.onRef('package', '=', 'id').onRef('version', '=', 'latest'))
    .select(['name', 'description', 'version', 'sha256'])
    .where('kind', '=', 'skill')
    .where('verdict', '!=', 'block')
    // Names in an index have no scope, so in the common one a scoped skill could pass for another.
    .where('name', only ? '=' : 'not like', only ?? '@%')
    .orderBy('packages.downloads', 'desc')
    .orderBy('id', 'desc')
    .limit(MAX_ENTRIES)
    .execute();
  const skills = rows.map(({ name, description, version, sha256 }) => ({
    name: withoutScope(name),
    description,
    type: 'archive',
    url: `${c.var.root}/v1/packages/${name}/versions/${version}/tarball${only ? '' : '?count=no'}`,
    digest: `sha256:${sha256}`,
  }));
  return c.json({ $schema: INDEX_SCHEMA, skills }, only && skills.length === 0 ? 404 : 200);
}
