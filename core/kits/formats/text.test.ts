import { analyse, similarity, TextIndex } from '@claw/core/lib/text';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const find = (texts, query, options) =>
  new TextIndex(texts, String).search(query, 10, options).map(({ item }) => item);

test('forms of a word give one term, whatever the case, accent or width', () => {
  expect(analyse('Running RUNS ｒｕｎ')).toEqual(['run', 'run', 'run']);
  expect(analyse('Café cafe\u0301 the café’s')).toEqual(['cafe', 'cafe', 'cafe']);
});

test('stop words go, and words that only look like their contractions stay', () => {
  expect(analyse("She'll say it's a shell, and we’ll say I'd want the id")).toEqual(
    analyse('say shell say want id'),
  );
  expect(analyse('shell id well')).toHaveLength(3);
});

test('text without spaces is found by any part of it', () => {
  const texts = ['查询城市天气预报', '发送邮件给同事', '東京の天気を調べる', '일정을 관리합니다'];
  expect(find(texts, '明天天气怎么样？')[0]).toBe(texts[0]);
  expect(find(texts, '天気')[0]).toBe(texts[2]);
  expect(find(texts, '일정')).toEqual([texts[3]]);
  expect(analyse('把PDF转成Word')).toEqual(expect.arrayContaining(['pdf', 'word']));
});

test('any text gives terms of letters, marks and digits alone', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), fc.string(), (a, b) =>
      analyse(a + b).every((term) => /^[\p{L}\p{M}\p{N}]+$/u.test(term)),
    ),
    { seed: 1 },
  );
  expect(find(['node.js streams'], '"node.js" AND (streams* OR -x) NEAR/2 ^:')).toHaveLength(1);
});

test('a rare word counts for more than a common one, and no shared word is no hit', () => {
  const texts = ['make a chart', 'make a list', 'make a note', 'tune a piano'];
  expect(find(texts, 'make the piano')[0]).toBe('tune a piano');
  expect(find(texts, 'submarine', { feedback: true })).toEqual([]);
  expect(find([], 'anything', { feedback: true })).toEqual([]);
});

test('feedback lifts the hit that is like the best ones', () => {
  const texts = ['bank river', 'bank loan', 'money bank loan', 'money loan', 'river boat', 'river fish'];
  expect(find(texts, 'money bank').slice(2)).toEqual(['bank river', 'bank loan']);
  expect(find(texts, 'money bank', { feedback: true }).slice(2)).toEqual(['bank loan', 'bank river']);
});

test('similarity runs from nothing shared to the same terms', () => {
  expect(similarity('Sends the weekly reports', 'send a weekly report')).toBe(1);
  expect(similarity('send reports', 'water plants')).toBe(0);
  expect(similarity('', 'the')).toBe(0);
});
