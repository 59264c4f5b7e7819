import { globSync, readFileSync } from 'node:fs';
import { beforeEach } from 'vitest';
import { folderOf } from '../../../../registry/server/test/programs.ts';
import { listen } from '../../../../test/fakes/listen.ts';
import { startWebClaw } from '../../../../test/support/internet.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

export function needsChromium() {
  beforeEach(({ skip }) => skip(!folderOf('chromium') && !process.env.CI, 'Chromium is not installed'));
}

export const html = (body, headers = {}) =>
  new Response(`<!doctype html><meta charset=utf-8>${body}`, {
    headers: { 'content-type': 'text/html', ...headers },
  });

/** The ref of the element with this name in a result. */
export function refOf(text, name) {
  const ref = new RegExp(`"${name}" \\[(\\w+)]`).exec(text)?.[1];
  if (!ref) throw new Error(`No "${name}" in:\n${text}`);
  return ref;
}

/** Claw with the browser, in this process. `browse` makes one call in a turn of its own, and returns its text. */
export async function startBrowser(options = {}) {
  const plugins = [bundledPlugin('tool-browser')];
  const claw = await startWebClaw({ ...options, plugins });
  const browse = async (action, args = {}, input = {}) =>
    (await claw.use('browser', { action, ...args }, input)).text;
  return { ...claw, browse };
}

/** The ids of the processes that have `text` in their command lines. */
export function processesWith(text) {
  return globSync('/proc/[0-9]*/cmdline').flatMap((file) => {
    try {
      return readFileSync(file, 'utf8').includes(text) ? Number(file.split('/')[2]) : [];
    } catch {
      return [];
    }
  });
}

/** A shop that knows "ann" by her password, and afterwards by a cookie with no expiry. */
export async function startShop() {
  const orders = [];
  const server = await listen(async (request) => {
    const { pathname } = new URL(request.url);
    const form = request.method === 'POST' ? Object.fromEntries(await request.formData()) : {};
    if (form.user === 'ann' && form.password === 'correct horse') {
      return new Response(null, {
        status: 303,
        headers: { location: '/', 'set-cookie': 'sid=ann; HttpOnly' },
      });
    }
    if (!request.headers.get('cookie')?.includes('sid=ann')) {
      return html(`<title>Sign in</title><form method=post><label>User <input name=user></label>
        <label>Password <input name=password type=password></label><button>Sign in</button></form>`);
    }
    if (pathname === '/receipt.pdf') {
      const headers = { 'content-type': 'application/pdf' };
      return new Response(Buffer.from('%PDF-1.4 \xff one kettle', 'latin1'), { headers });
    }
    if (pathname === '/order') {
      orders.push({ ...form, note: [form.note.name, form.note.type, await form.note.text()] });
      return html('<h1>Thank you</h1><a href=/receipt.pdf>Receipt</a>');
    }
    return html(`<h1>Hello, Ann</h1><form method=post action=/order enctype=multipart/form-data>
      <label>Address <input name=address></label><input type=file name=note aria-label=Note>
      <select name=colour aria-label=Colour><option>Red<option value=b>Blue</select><button>Order</button></form>`);
  });
  return { ...server, orders };
}
