// Reads GitHub's REST API where gh is missing or not signed in.
import { parseArgs } from 'node:util';
import { clip } from '@claw/core/lib';
import { run } from '../../lib/command.ts';
import { endpoint, jsonOf, request, succeeded } from '../../lib/http.ts';

const USAGE =
  'Usage: PATH [KEY=VALUE...] [--fields a,b.c] [--as raw|diff], such as: repos/OWNER/REPO/issues state=open';
const MAX_VALUE_CHARS = 4000;
/** What is shown unless --fields says otherwise. The rest of an answer is mostly links. */
const USUAL_FIELDS =
  'number,title,full_name,name,filename,tag_name,description,state,status,conclusion,draft,merged_at,user.login,' +
  'labels.name,comments,stargazers_count,commit.message,created_at,published_at,html_url,pull_request.html_url';

await run(async () => {
  const { values: options, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      fields: { type: 'string' },
      as: { type: 'string' },
      api: { type: 'string', default: 'https://api.github.com' },
    },
  });
  const [path, ...pairs] = positionals;
  const known = options.as === undefined || ['raw', 'diff'].includes(options.as);
  if (!path || !known || pairs.some((pair) => !pair.includes('='))) throw new Error(USAGE);

  const query = Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2)));
  const token = process.env.GH_TOKEN || process.env.GITHUB_TOKEN;
  const page = await request(endpoint(options.api, `/${path.replace(/^\//, '')}`, query), {
    accept: `application/vnd.github${options.as ? `.${options.as}` : '+json'}`,
    'x-github-api-version': '2022-11-28',
    ...(token && { authorization: `Bearer ${token}` }),
  });
  if (page.status >= 400 && page.headers.get('x-ratelimit-remaining') === '0') {
    const until = new Date(Number(page.headers.get('x-ratelimit-reset')) * 1000).toISOString();
    throw new Error(`GitHub's rate limit is used up until ${until}. Do not retry before then.`);
  }
  if (page.status === 404)
    throw new Error(`GitHub has no ${path}, or it is private${token ? '' : ' and no token is set'}.`);
  if (options.as) return succeeded(page).text;

  const body = jsonOf<Record<string, unknown>>(page);
  // Searches and the Actions endpoints wrap their list in an object with a count.
  const list = 'total_count' in body ? Object.values(body).find(Array.isArray) : body;
  const fields = (options.fields ?? (Array.isArray(list) ? USUAL_FIELDS : `${USUAL_FIELDS},body`)).split(',');
  const lines = [list ?? body].flat().map((entry) => JSON.stringify(pick(entry, fields)));
  const next = /[?&]page=(\d+)[^>]*>; rel="next"/.exec(page.headers.get('link') ?? '')?.[1];
  return [...lines, ...(next ? [`[There is more: add page=${next}]`] : [])].join('\n') || 'None.';
});

/** An entry with none of the fields is shown whole, so that the right ones can be seen. */
function pick(entry: unknown, fields: string[]): unknown {
  const values = fields.map((field) => [field.trim(), valueAt(entry, field.trim().split('.'))]);
  const found = values.filter(([, value]) => value !== undefined && value !== null);
  return found.length > 0 ? Object.fromEntries(found) : entry;
}

function valueAt(value: unknown, [key, ...rest]: string[]): unknown {
  if (key === undefined) return typeof value === 'string' ? clip(value, MAX_VALUE_CHARS) : value;
  if (Array.isArray(value)) return value.map((each) => valueAt(each, [key, ...rest]));
  return valueAt((value as Record<string, unknown> | null | undefined)?.[key], rest);
}
