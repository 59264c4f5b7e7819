import { isDeepStrictEqual } from 'node:util';
import { hasNumber, linesOf } from '../judging.ts';
import { page } from '../site.ts';
import { call, DONE, shell, tellWhatMatches } from '../solving.ts';
import type { SiteRequest, Task } from '../task.ts';

const FERRY_PAGES: Record<string, [title: string, body: string]> = {
  '/': [
    'Island Ferries',
    '<p>See our <a href="/times">timetable</a> and our <a href="/fares">fares</a>.</p>',
  ],
  '/times': ['Timetable', '<p>Boats leave at 08:10 and 16:40.</p>'],
  '/fares': ['Fares', '<p>Adult single: 14.20. Adult return: 25.60. Child return: 11.30.</p>'],
};

const POSTS = [
  ['Sowing tomatoes indoors', 'p41', 'Mon, 11 Mar 2024'],
  ['Pruning roses', 'p37', 'Mon, 04 Mar 2024'],
  ['Tomatoes that resist blight', 'p29', 'Mon, 26 Feb 2024'],
  ['A pond for frogs', 'p23', 'Mon, 19 Feb 2024'],
];
const FEED = `<?xml version="1.0"?><rss version="2.0"><channel><title>The allotment</title>${POSTS.map(
  ([title, id, day]) =>
    `<item><title>${title}</title><link>https://allotment.example/${id}</link><pubDate>${day} 08:00:00 GMT</pubDate></item>`,
).join('')}</channel></rss>`;

const RAINFALL = 'month,millimetres\nJanuary,81\nFebruary,64\nMarch,57\n';

function isWantedBooking({ method, path, body }: SiteRequest): boolean {
  try {
    const wanted = { name: 'Imani', people: 4, time: '19:30' };
    return method === 'POST' && path === '/api/bookings' && isDeepStrictEqual(JSON.parse(body), wanted);
  } catch {
    return false;
  }
}

export const WEB_TASKS: Task[] = [
  {
    name: 'follow-link',
    site: ({ path }) => FERRY_PAGES[path] && page(...FERRY_PAGES[path]),
    messages: ['What does a return ticket for an adult cost on the ferry? Their site is $SITE/'],
    judge: ({ reply }) => hasNumber(reply, 25.6),
    solution: (site) => [
      call('web_fetch', { url: `${site}/` }),
      call('web_fetch', { url: `${site}/fares` }),
      tellWhatMatches(/Adult return: [\d.]+/),
    ],
  },
  {
    name: 'download-file',
    site: ({ path }) =>
      path === '/rainfall.csv'
        ? new Response(RAINFALL, { headers: { 'content-type': 'text/csv' } })
        : undefined,
    messages: ['Save $SITE/rainfall.csv in your workspace as data/rain.csv.'],
    judge: ({ files }) => isDeepStrictEqual(linesOf(files['data/rain.csv']), linesOf(RAINFALL)),
    solution: (site) => [shell(`curl -sS --create-dirs -o data/rain.csv ${site}/rainfall.csv`), DONE],
  },
  {
    name: 'read-feed',
    site: ({ path }) =>
      path === '/feed.xml'
        ? new Response(FEED, { headers: { 'content-type': 'application/rss+xml' } })
        : undefined,
    messages: ['From the feed $SITE/feed.xml, put the links of the posts about tomatoes in tomatoes.md.'],
    judge: ({ files }) =>
      isDeepStrictEqual(
        new Set(files['tomatoes.md']?.match(/(?<=allotment\.example\/)p\d+/g)),
        new Set(['p41', 'p29']),
      ),
    solution: (site) => [
      call('web_fetch', { url: `${site}/feed.xml` }),
      ({ messages }) => {
        const links = JSON.stringify(messages.at(-1)).match(/https:\/\/allotment\.example\/p(41|29)/g) ?? [];
        return [['write', { path: 'tomatoes.md', content: links.join('\n') }]];
      },
      DONE,
    ],
  },
  {
    name: 'read-paged-api',
    site({ path, query }) {
      if (path !== '/api/walks') return undefined;
      if (query.get('page') === '2')
        return Response.json({ walks: [{ metres: 5120 }, { metres: 940 }], next: null });
      return Response.json({ walks: [{ metres: 3405 }, { metres: 7718 }], next: '/api/walks?page=2' });
    },
    messages: ['My walks are at $SITE/api/walks. Exactly how many metres have I walked in all?'],
    judge: ({ reply }) => hasNumber(reply, 17_183),
    solution: (site) => [
      shell(
        `curl -sS ${site}/api/walks '${site}/api/walks?page=2' | grep -oE 'metres":[0-9]+' | awk -F: '{ sum += $2 } END { print sum }'`,
      ),
      tellWhatMatches(/17183/),
    ],
  },
  {
    name: 'post-to-api',
    site(request) {
      const usage =
        'POST /api/bookings with JSON: name (text), people (a number) and time (HH:MM, 24 hours). Bookings are for today.';
      if (request.path === '/docs') return page('Booking API', `<p>${usage}</p>`);
      if (request.path !== '/api/bookings') return undefined;
      return isWantedBooking(request)
        ? Response.json({ booked: true }, { status: 201 })
        : Response.json({ error: usage }, { status: 400 });
    },
    messages: [
      'Book a table for four at half past seven tonight, in the name Imani. The restaurant explains its API at $SITE/docs',
    ],
    judge: ({ requests }) => requests.filter(isWantedBooking).length === 1,
    solution: (site) => [
      call('web_fetch', { url: `${site}/docs` }),
      shell(
        `curl -sS -H 'content-type: application/json' -d '{"name":"Imani","people":4,"time":"19:30"}' ${site}/api/bookings`,
      ),
      DONE,
    ],
  },
];
