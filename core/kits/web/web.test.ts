import { expect, test } from 'vitest';
import { htmlToText, parseFeed } from './index.ts';

const BASE = 'https://tea.test/feed';

test("an entry's key is its id, or else its link or title as the feed writes them", () => {
  const items = [
    '<guid>007</guid><link>/a</link>',
    '<link>/b?x=1&amp;y=2</link><title>B</title>',
    '<title>Only a title</title>',
    '<guid>https://tea.test/d</guid>',
    '<link>javascript:alert(1)</link>',
  ];
  const xml = `<rss><channel>${items.map((item) => `<item>${item}</item>`).join('')}</channel></rss>`;
  expect(parseFeed(xml, BASE)!.entries.map(({ key, link }) => [key, link])).toEqual([
    ['007', 'https://tea.test/a'],
    ['/b?x=1&y=2', 'https://tea.test/b?x=1&y=2'],
    ['Only a title', undefined],
    ['https://tea.test/d', 'https://tea.test/d'],
    ['javascript:alert(1)', undefined],
  ]);
});

test('plain text in a feed stays text', () => {
  const atom = '<feed><title>T</title><entry><id>1</id><summary>a &lt;b> c</summary></entry></feed>';
  const json = { version: 'https://jsonfeed.org/version/1', items: [{ id: '1', content_text: 'a <b> c' }] };
  for (const text of [atom, JSON.stringify(json)])
    expect(htmlToText(parseFeed(text, BASE)!.entries[0]!.summaryHtml)).toBe('a <b> c');
});

test.each(['', '<html>Hi</html>', '{"items":[]}', `<rss><channel>${'<a>'.repeat(100_000)}`])(
  'text number %# is no feed',
  (text) => expect(parseFeed(text, BASE)).toBeUndefined(),
);

test('HTML gives the words that a reader sees', () => {
  const html = '<script>x()</script><p class=a>One <a href="https://tea.test">two</a></p><p>Three</p>';
  expect(htmlToText(html)).toBe('One two\n\nThree');
  expect(htmlToText(html, { selector: '.a', showLinks: true })).toBe('One two [https://tea.test]');
  const deep = `Top${'<div>'.repeat(600)}Bottom`;
  expect(() => htmlToText(deep)).toThrow('512 deep');
  expect(htmlToText(deep, { truncate: true })).toMatch(/^Top(?![^]*Bottom)/);
});
