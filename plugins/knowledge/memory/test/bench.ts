// Compares the ranking of memory search with FTS5's bm25() alone, on a copy of LoCoMo (Maharana et al.).
// Usage: node plugins/knowledge/memory/test/bench.ts PATH/locomo10.json
import { readFileSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { paginate, SearchIndex } from '../src/search/search-index.ts';
import { periodsIn } from '../src/search/dates.ts';
import { find } from '../src/search/find.ts';
import { termsOf } from '../src/search/terms.ts';

/** As many as the `memory` tool returns. */
const PASSAGES = 10;

const [file] = process.argv.slice(2);
if (!file) throw new Error("Name a file in the format of LoCoMo's data/locomo10.json.");

/** Each dated part of a conversation becomes a daily log, with a line for each turn. */
function readLines(conversation) {
  const parts = Object.keys(conversation).filter((key) => /^session_\d+$/.test(key));
  return parts.flatMap((part) => {
    const day = conversation[`${part}_date_time`].split(' on ')[1].replace(',', '');
    const date = new Date(`${day} UTC`).toISOString().slice(0, 10);
    return conversation[part].map(({ dia_id: id, speaker, text }) => ({
      id,
      path: `memories/${date}.md`,
      date,
      text: `- ${speaker}: ${text}`.replaceAll(/\s+/g, ' ').trim(),
    }));
  });
}

const RANKINGS = {
  claw(lines) {
    const index = new SearchIndex(':memory:');
    for (const page of paginate(lines)) index.add(...page);
    return (query) => find(index, query, periodsIn(query, '2027-01-01'), PASSAGES);
  },
  'bm25()'(lines) {
    const db = new DatabaseSync(':memory:');
    db.exec(
      'CREATE VIRTUAL TABLE lines USING fts5 (terms, path UNINDEXED, text UNINDEXED, tokenize = ascii)',
    );
    const insert = db.prepare('INSERT INTO lines VALUES (?, ?, ?)');
    for (const { path, text } of lines) insert.run(termsOf(text).join(' '), path, text);
    const select = db.prepare(
      'SELECT path, text FROM lines WHERE lines MATCH ? ORDER BY bm25(lines) LIMIT ?',
    );
    return (query) =>
      select.all(Array.from(new Set(termsOf(query)), (term) => `"${term}"`).join(' OR '), PASSAGES);
  },
};

for (const [name, makeSearch] of Object.entries(RANKINGS)) {
  const counts = { questions: 0, files: 0, lines: 0 };
  for (const { conversation, qa } of JSON.parse(readFileSync(file, 'utf8'))) {
    const lines = readLines(conversation);
    const search = makeSearch(lines);
    for (const { question, evidence } of qa) {
      const ids = evidence.flatMap((id) => id.split(/;\s*/));
      const wanted = lines.filter(({ id }) => ids.includes(id));
      if (wanted.length === 0) continue;
      const found = search(question);
      const firstFiles = [...new Set(found.map(({ path }) => path))].slice(0, 5);
      const isFound = (line) => found.some(({ text }) => line.text.includes(text));
      counts.questions++;
      if (wanted.every(({ path }) => firstFiles.includes(path))) counts.files++;
      if (wanted.every(isFound)) counts.lines++;
    }
  }
  const share = (count) => `${((100 * count) / counts.questions).toFixed(1)}%`;
  console.log(
    `${name}: of ${counts.questions} questions, ${share(counts.files)} have all their evidence in the first ` +
      `five files, and ${share(counts.lines)} in the passages.`,
  );
}
