// All that the released home talks to, on loopback. The fixture's maker uses it too, so it must not import vitest.
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { startOpenAI } from '../fakes/openai.ts';
import { fakeTelegram } from '../fakes/telegram.ts';

export const FIXTURE = join(import.meta.dirname, 'fixture');
/** Where the release was built, and the home folder of the user who ran it. */
export const MADE_IN = '/tmp/claw-released';
export const RELEASE = `${MADE_IN}/release`;
export const USER_HOME = `${MADE_IN}/ann`;

/** A message that has the model make these calls, and then reply with their results. */
export const orders = (...calls) => `Do ${JSON.stringify(calls)} now.`;

export const textOf = ({ content }) =>
  Array.isArray(content) ? content.map(({ text = '' }) => text).join('\n') : (content ?? '');

/** The model keeps no queue, since jobs, watches and people all call it at once. */
function answer({ messages, tools }) {
  const [first, last] = [textOf(messages[0]), textOf(messages.at(-1))];
  if (messages.at(-1).role === 'tool') {
    const results = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    return `Results: ${results.map(textOf).join('\n')}`;
  }
  if (!tools?.length && first.includes('## Summary'))
    return '## Summary\nAnn flies to Lisbon on TP1353.\n\n## Instructions\n\n## Facts\n';
  if (last.includes('Which of these headlines')) return '{"headline":"Trams run late all week"}';
  if (last.endsWith('Beat now.')) return first.includes('the ferns') ? 'The ferns are dry.' : 'NO_REPLY';
  const ordered = /^Do (\[.*\]) now\.$/m.exec(last);
  return ordered ? JSON.parse(ordered[1]) : 'Noted.';
}

/** A shop's page, a feed and a tide table. A test changes the first two through `price` and `posts`. */
async function startSite() {
  const pages = {
    '/kettle': () => `<h1>Kettle</h1><p class="price">${site.price} euros</p>`,
    '/feed': () =>
      `<rss version="2.0"><channel>${site.posts.map((post) => `<item><title>${post}</title></item>`).join('')}</channel></rss>`,
    '/tides': ({ headers }) => (headers['x-key'] === 'made-up-tides-key' ? 'High water at 06:12' : 'No key'),
  };
  const server = createServer((request, response) => {
    const page = pages[request.url]?.(request);
    response.writeHead(page ? 200 : 404, { 'content-type': 'text/html' }).end(page);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const close = () => server.close().closeAllConnections();
  const site = { host, url: `http://${host}`, price: 40, posts: ['The first post'], close };
  return site;
}

/** The user's side of the channel that the template makes. */
function folderChat(folder) {
  return {
    folder,
    say(text) {
      mkdirSync(join(folder, 'in'), { recursive: true });
      writeFileSync(join(folder, 'in/.draft'), text);
      renameSync(join(folder, 'in/.draft'), join(folder, `in/${crypto.randomUUID()}.txt`));
    },
    heard: () =>
      readdirSync(join(folder, 'out'))
        .filter((name) => name.endsWith('.md'))
        .toSorted()
        .map((name) => readFileSync(join(folder, 'out', name), 'utf8'))
        .join(''),
  };
}

export async function startSurroundings(userHome) {
  const [model, telegram, site] = await Promise.all([startOpenAI(), fakeTelegram(), startSite()]);
  model.always(answer);
  return {
    model,
    answer,
    telegram,
    site,
    chat: folderChat(join(userHome, 'chat')),
    // Their ids follow from this order.
    ann: telegram.user('Ann'),
    bob: telegram.user('Bob'),
    family: telegram.group('Family'),
    stranger: telegram.user('Eve'),
    async close() {
      site.close();
      await Promise.all([model.close(), telegram.close()]);
    },
  };
}

export const portOf = (url) => new URL(url).port;
