import { basename } from 'node:path';
import { clip, messageOf } from '@claw/core/lib';
import type { ParsedSkill } from '@claw/core/lib/skill';
import type { FoundSkill, Root } from './discover.ts';
import { readInside } from './folder.ts';
import { CACHE_FORMAT, stampOf } from './overview.ts';
import type { Ctx } from './state.ts';

/** How much of the body a search sees. */
const MAX_OPENING_CHARS = 500;

/** A parsed SKILL.md with only the opening of its body, or why it could not be parsed. */
export type Summary = { parsed: ParsedSkill; problem?: undefined } | { parsed?: undefined; problem: string };

/** Parses only the files that have changed since the last scan of this root, by any process. */
export async function summarise(ctx: Ctx, root: Root, found: FoundSkill[]): Promise<Summary[]> {
  const store = ctx.use('store');
  const version = `${CACHE_FORMAT} ${ctx.use('host').version}`;
  const sql = 'SELECT file, stamp, summary FROM skills_parsed WHERE root = ?';
  const rows = store.all<{ file: string; stamp: string; summary: string }>(sql, root.path);
  const cached = new Map(rows.map((row) => [row.file, row]));
  const stamp = ({ stats }: FoundSkill): string => `${version} ${stampOf(stats)}`;
  const stale = found.filter((each) => !each.problem && cached.get(each.file)?.stamp !== stamp(each));
  const gone = new Set(cached.keys()).difference(new Set(found.map(({ file }) => file)));

  if (stale.length + gone.size > 0) {
    const { parseSkill } = await import('@claw/core/lib/skill');
    store.transaction(() => {
      for (const file of gone)
        store.run('DELETE FROM skills_parsed WHERE root = ? AND file = ?', root.path, file);
      for (const each of stale) {
        const { file } = each;
        const summary = JSON.stringify(read(ctx, each, parseSkill));
        store.run(
          'INSERT OR REPLACE INTO skills_parsed VALUES (?, ?, ?, ?)',
          root.path,
          file,
          stamp(each),
          summary,
        );
        cached.set(file, { file, stamp: stamp(each), summary });
      }
    });
  }
  return found.map(({ file, problem }) => (problem ? { problem } : JSON.parse(cached.get(file)!.summary)));
}

function read(
  ctx: Ctx,
  { folder, file }: FoundSkill,
  parse: (text: string, folderName: string) => ParsedSkill,
): Summary {
  try {
    const parsed = parse(readInside(folder, basename(file)), basename(folder));
    const host = ctx.use('host');
    const [description, body] = [
      host.redact(parsed.description),
      host.redact(clip(parsed.body, MAX_OPENING_CHARS)),
    ];
    return { parsed: { ...parsed, description, body } };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}
