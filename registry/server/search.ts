// Search over an index in ordinary tables, so that both databases rank alike. Each term's packages are kept
// in order of weight, and a query reads only the top of each list, however common the term is.
import { analyse } from '@claw/core/lib/text';
import { type RawBuilder, type Selectable, sql } from 'kysely';
import type { PackageSummary } from '../client/api.ts';
import type { Kind } from '../format/index.ts';
import type { Database } from './database.ts';
import type { Tables } from './schema.ts';

const SUMMARY = ['name', 'kind', 'description', 'latest', 'downloads', 'created', 'updated'] as const;

/** How many hits can be paged through. The terms of a query put forward twice as many packages between them. */
const DEPTH = 200;
/** How far down the rarest term's list to look for packages that have every term. */
const DEPTH_FOR_ALL = 3000;
const MAX_TERMS = 8;
const MAX_QUERY_CHARS = 500;
const TYPICAL_TERMS = 20;

export interface Query {
  text: string;
  kind?: Kind;
  /** The order of a listing with no text. */
  sort?: 'downloads' | 'updated';
  limit: number;
  offset: number;
}

type Term = Tables['terms'];
type Indexed = Selectable<Tables['packages']>;

export async function search(db: Database, query: Query): Promise<PackageSummary[]> {
  const { kind, sort = 'downloads', limit, offset } = query;
  const text = query.text.trim().slice(0, MAX_QUERY_CHARS);
  const listed = db
    .selectFrom('packages')
    .select(SUMMARY)
    .where('latest', 'is not', null)
    .$if(kind !== undefined, (packages) => packages.where('kind', '=', kind!));
  if (!text) return listed.orderBy(sort, 'desc').orderBy('id', 'desc').limit(limit).offset(offset).execute();

  const name = text.toLowerCase().replaceAll(/\s+/g, '-');
  const exact = await listed.where('name', '=', name).execute();
  const terms = await knownTerms(db, text);
  const ranked = terms.length > 0 ? await rank(db, terms, kind, Math.min(offset + limit, DEPTH)) : [];
  return [...exact, ...ranked.filter((hit) => hit.name !== name)].slice(offset, offset + limit);
}

/** The query's terms that some package has, rarest first. An unknown last word may be the start of one. */
async function knownTerms(db: Database, text: string): Promise<Term[]> {
  const wanted = analyse(text);
  const last = wanted.at(-1);
  if (!last) return [];
  const used = db.selectFrom('terms').selectAll().where('packages', '>', 0);
  const known = await used.where('term', 'in', wanted).execute();
  if (last.length >= 3 && !known.some(({ term }) => term === last)) {
    const longer = used.where('term', '>', last).where('term', '<', `${last}\u{10FFFF}`);
    known.push(
      ...(await longer
        .where('term', 'not in', wanted)
        .orderBy('packages', 'desc')
        .orderBy('term')
        .limit(3)
        .execute()),
    );
  }
  return known.toSorted((a, b) => a.packages - b.packages || (a.term < b.term ? -1 : 1)).slice(0, MAX_TERMS);
}

/** BM25, times the number of terms that match. */
async function rank(
  db: Database,
  terms: Term[],
  kind: Kind | undefined,
  count: number,
): Promise<PackageSummary[]> {
  const { total } = await db
    .selectFrom('packages')
    .select((row) => row.fn.max('id').as('total'))
    .executeTakeFirstOrThrow();
  const rarities = terms.map(({ term, packages }) => {
    const rarity = Math.log(1 + (total - packages + 0.5) / (packages + 0.5));
    return sql`when ${term} then ${sql.lit(Math.ceil(100 * rarity))}`;
  });
  const { rows } = await sql<PackageSummary>`
    select ${sql.join(SUMMARY.map((column) => sql.ref(column)))} from packages join (
      select package, (
        select count(*) * sum(weight * case term ${sql.join(rarities, sql` `)} end) from postings
        where postings.package = candidates.package and term in (${sql.join(terms.map(({ term }) => term))})
      ) as score
      from (${candidates(terms, kind)}) as candidates
      order by score desc, package limit ${count}
    ) as best on best.package = packages.id
    order by score desc, id`.execute(db);
  return rows;
}

/** The best packages for each term, and the best that have them all. */
function candidates(terms: Term[], kind: Kind | undefined): RawBuilder<unknown> {
  const top = ({ term }: Term, depth: number): RawBuilder<unknown> => sql`(
    select package from postings where term = ${term} ${kind ? sql`and kind = ${kind}` : sql``}
    order by weight desc, package desc limit ${depth}) as top`;
  const share = Math.min(DEPTH, Math.ceil((2 * DEPTH) / terms.length));
  const lists = terms.map((term) => sql`select package from ${top(term, share)}`);

  const [rarest, ...others] = terms;
  if (others.length > 0 && rarest!.packages > share) {
    const hasAll = others.map(
      ({ term }) => sql`(select 1 from postings where postings.package = top.package and term = ${term}) = 1`,
    );
    const all = sql`select package from ${top(rarest!, DEPTH_FOR_ALL)} where ${sql.join(hasAll, sql` and `)}`;
    lists.push(sql`select package from (${all} limit ${DEPTH}) as complete`);
  }
  return sql.join(lists, sql` union `);
}

/** Brings one package's entries in the index up to date. */
export async function reindex(db: Database, item: Indexed): Promise<void> {
  const before = db.selectFrom('postings').select('term').where('package', '=', item.id);
  await db
    .updateTable('terms')
    .set({ packages: sql`packages - 1` })
    .where('term', 'in', before)
    .execute();
  await db.deleteFrom('postings').where('package', '=', item.id).execute();

  const postings = item.latest === null ? [] : postingsOf(item);
  if (postings.length === 0) return;
  await db.insertInto('postings').values(postings).execute();
  await db
    .insertInto('terms')
    .values(postings.map(({ term }) => ({ term, packages: 1 })))
    .onConflict((conflict) => conflict.column('term').doUpdateSet({ packages: sql`terms.packages + 1` }))
    .execute();
}

/** A word of the name counts three times. Each doubling of downloads adds 2%. */
export function postingsOf({ id, kind, name, description, downloads }: Indexed): Tables['postings'][] {
  const inName = analyse(name);
  const terms = [...inName, ...inName, ...inName, ...analyse(description)];
  const damping = 0.3 + (0.9 * terms.length) / TYPICAL_TERMS;
  const scale = 1000 * (1 + 0.02 * Math.log2(1 + downloads));
  return Array.from(
    Map.groupBy(terms, (term) => term),
    ([term, { length }]) => ({
      term,
      package: id,
      kind,
      weight: Math.ceil((scale * length) / (length + damping)),
    }),
  );
}
