import { readFileSync } from 'node:fs';
import { imageType } from '@claw/core/lib/conversation';
import { expect, test } from 'vitest';
import { listen } from '../../../../test/fakes/listen.ts';
import { resolveTestNames } from '../../../../test/support/internet.ts';
import { html, needsChromium, refOf, startBrowser } from './support.ts';

needsChromium();

const endless = (chunk, headers) =>
  new Response(new ReadableStream({ pull: (stream) => stream.enqueue(Buffer.from(chunk)) }), { headers });

const PAGES = {
  '/': () =>
    html(`<title>Desk</title><a href=/long target=_blank>Report</a>
      <button onclick="alert('Careful'); out.textContent = 'Named ' + prompt('Which name?')">Rename</button><p id=out></p>
      <input id=pw type=password aria-label=Key value="open sesame"><button aria-labelledby=pw></button>
      <button onclick="pw.type = 'text'; out.textContent = 'Shown'">Show</button>
      <div contenteditable aria-label=Letter>Dear</div><iframe loading=lazy src=/below style="margin-top: 19000px"></iframe>`),
  '/below': () => html('Far below'),
  '/long': () =>
    html(Array.from({ length: 300 }, (_, n) => `<p>Paragraph ${n} ${'word '.repeat(10)}</p>`).join('')),
  '/endless': () => endless(`<!-- ${'x'.repeat(2 ** 18)} -->`, { 'content-type': 'text/html' }),
  '/endless.bin': () => endless('x'.repeat(2 ** 20), { 'content-disposition': 'attachment' }),
};

test('dialogs, tabs, long pages and screenshots work, passwords stay hidden, and endless responses are cut off', async () => {
  resolveTestNames();
  const site = await listen(({ url }) => PAGES[new URL(url).pathname]?.() ?? html(''));
  const { browse, use, grant } = await startBrowser();
  grant(site.url);

  expect(await browse('type', { ref: 'e1' })).toBe('"type" needs text.');
  const desk = await browse('open', { url: site.url });
  expect(desk).toMatch(/textbox "Key" \[\w+]: \(hidden\)\nbutton "\(hidden\)"/);
  expect(desk).toMatch(/textbox "Letter" \[\w+]: Dear\niframe\n Far below/);
  const shown = await browse('click', { ref: refOf(desk, 'Show') });
  expect(shown).toContain('+ Shown');
  expect(desk + shown).not.toContain('sesame');

  expect(await browse('click', { ref: refOf(desk, 'Rename') })).toMatch(
    /alert: Careful\nA prompt dialog is open: Which name\?/,
  );
  expect(await browse('click', { ref: refOf(desk, 'Show') })).toContain('Answer the dialog first');
  expect(await browse('accept', { text: 'Bo' })).toContain('+ Named Bo');

  const report = await browse('click', { ref: refOf(desk, 'Report') });
  expect(report).toMatch(/^Tabs: 1 \S+, 2 \(current\) [^]*Paragraph 0 [^]*\(Part 1 of 2\. /);
  const numbers = (report + (await browse('snapshot', { part: 2 }))).match(/(?<=Paragraph )\d+/g);
  expect(numbers.map(Number)).toEqual(Array.from({ length: 300 }, (_, n) => n));
  // Another of the owner's conversations, such as a job's, shares the sign-ins and not the tabs.
  expect(await browse('snapshot', {}, { conversation: 'job' })).toContain('No page is open');
  expect(await browse('close')).toMatch(/^Page: Desk/);

  const { images, untrusted } = await use('browser', { action: 'screenshot' });
  expect([imageType(readFileSync(images[0].path)), untrusted]).toEqual(['image/jpeg', true]);

  async function openUntil(path, ending) {
    let result = await browse('open', { url: site.url + path });
    while (!result.includes(ending)) result = await browse('snapshot');
    return result;
  }
  expect(await openUntil('/endless.bin', 'endless.bin was')).toContain('not downloaded: the limit is 50 MiB');
  expect(await openUntil('/endless', 'was closed')).toContain('over the limit of 10 MiB');
});
