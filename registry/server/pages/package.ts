// A package's page: its heading, its tabs, and what each tab shows.
import { isUtf8 } from 'node:buffer';
import { oneLine, plural } from '@claw/core/lib';
import { html } from 'hono/html';
import type { VersionSummary } from '../../client/api.ts';
import { MAX_DESCRIPTION_CHARS, MAX_README_BYTES, readmeOf } from '../catalogue.ts';
import { refuse } from '../refusal.ts';
import { type Call, unpacked } from '../request.ts';
import { about, install, permissions, scanResult } from './facts.ts';
import { badge, date, downloads, type Html, icon, page, size, tab } from './layout.ts';
import { renderMarkdown } from './markdown.ts';
import { fileLink, tabLink, type View, viewOf } from './view.ts';

/** @limit The size of a file that a registry's page shows. */
const MAX_SHOWN_BYTES = 512 * 1024;
const MAX_SHOWN_LINES = 20_000;
const FRONTMATTER = /^---\r?\n[^]*?\n---[ \t]*(\r?\n|$)/;

export async function readmePage(c: Call): Promise<Html> {
  const view = await viewOf(c);
  // The attack is often in the prose, so a revoked version's is not shown.
  const isRevoked = view.info.revoked !== null;
  const text = isRevoked
    ? ''
    : (await readmeOf(c.var.db, view.item, view.info.version)).replace(FRONTMATTER, '');
  const isCut = view.info.files.some(
    (file) => file.path === view.info.metadata.readme && file.size > MAX_README_BYTES,
  );
  const cut = html`<p class="notice warn">This is only the first ${size(MAX_README_BYTES)} of it.</p>`;
  const body = text.trim()
    ? html`<article class="card prose">
        ${renderMarkdown(text, (path) => tabLink(view, `/files/${path}`))} ${isCut && cut}
      </article>`
    : html`<p class="card soft">
        ${isRevoked ? 'The text of a revoked version is not shown.' : 'It has no README.'}
      </p>`;
  return frame(view, '', body);
}

export async function versionsPage(c: Call): Promise<Html> {
  const view = await viewOf(c);
  const rows = view.versions.map(
    (version) =>
      html`<li>
        <div class="row spread">
          <span class="row">
            <a href="${tabLink(view, '', version.version)}"><b>${version.version}</b></a>
            ${standing(view, version)}
          </span>
          <span class="meta when"
            >${version.publisher} · ${date(version.published)} · ${downloads(version.downloads)}</span
          >
        </div>
        ${version.revoked && html`<p class="meta">${version.revoked}</p>`}
      </li>`,
  );
  return frame(
    view,
    '/versions',
    html`<ul class="card lines plain">
      ${rows}
    </ul>`,
  );
}

export async function filesPage(c: Call): Promise<Html> {
  const view = await viewOf(c);
  const rows = view.info.files.map(
    (file) =>
      html`<li class="row spread">
        <a href="${fileLink(view, file.path)}"><code>${file.path}</code></a
        ><span class="meta">${size(file.size)}</span>
      </li>`,
  );
  return frame(
    view,
    '/files',
    html`<ul class="card lines plain">
      ${rows}
    </ul>`,
  );
}

export async function filePage(c: Call): Promise<Html> {
  const [view, path] = [await viewOf(c), c.req.param('path')!];
  const data =
    (await unpacked(c, view.item, view.info.version)).get(path) ??
    refuse(404, `${view.item.name} has no file ${path}.`);
  const body = html`<div class="card lines">
    <div class="row spread"><code>${path}</code><span class="meta">${size(data.length)}</span></div>
    ${source(data)}
  </div>`;
  return frame(view, '/files', body);
}

function source(data: Buffer): Html {
  const isText = data.length <= MAX_SHOWN_BYTES && isUtf8(data) && !data.includes(0);
  const lines = isText ? new TextDecoder().decode(data).trimEnd().split(/\r?\n/) : [];
  if (!isText || lines.length > MAX_SHOWN_LINES) {
    return html`<p class="soft">It is too long to show, or is not text. Download the package to read it.</p>`;
  }
  const numbered = lines.map((line, index) => html`<span id="L${index + 1}">${line}</span>`);
  return html`<pre class="source" tabindex="0">${numbered}</pre>`;
}

function standing({ item }: View, { version, yanked, revoked }: VersionSummary): Html | false {
  if (revoked !== null) return badge('bad', 'Revoked');
  if (yanked) return badge('warn', 'Yanked');
  return version === item.latest && html`<span class="badge">Latest</span>`;
}

function frame(view: View, current: string, body: Html): Html {
  const { c, item, info, versions } = view;
  const tabs = {
    '': 'Readme',
    '/versions': plural(versions.length, 'version'),
    '/files': plural(info.files.length, 'file'),
  };
  return page(
    c,
    item.name,
    html`<div class="stack head ${item.kind}">
        <div class="title">
          <span class="tile">${icon(item.kind)}</span>
          <div>
            <h1>${item.name}</h1>
            <div class="meta">${item.kind} · ${info.version} · ${downloads(item.downloads)}</div>
          </div>
        </div>
        ${info.revoked === null && html`<p>${oneLine(info.metadata.description, MAX_DESCRIPTION_CHARS)}</p>`}
        <div class="row">
          ${info.signature ? badge('good', 'Signed') : badge('warn', 'Unsigned')} ${verdict(view)}
        </div>
      </div>
      ${notice(view)}
      <div class="columns">
        <aside class="stack" aria-label="Install">
          ${info.revoked === null && install(view)} ${permissions(view)}
        </aside>
        <div class="stack body">
          <nav class="tabs" aria-label="Package">
            ${Object.entries(tabs).map(([path, label]) => tab(tabLink(view, path), label, path === current))}
          </nav>
          ${body}
        </div>
        <aside class="stack" aria-label="Details">${scanResult(view)} ${about(view)}</aside>
      </div>`,
  );
}

function verdict({ info: { scan, revoked } }: View): Html {
  if (revoked !== null) return badge('bad', 'Revoked');
  if (scan.verdict === 'clean') return badge('good', 'Nothing flagged');
  return badge(scan.verdict === 'warn' ? 'warn' : 'bad', plural(scan.findings.length, 'scan finding'));
}

function notice(view: View): Html | false {
  const { version, yanked, revoked } = view.info;
  const { latest } = view.item;
  const instead =
    latest !== null && html` The latest is <a href="${tabLink(view, '', latest)}">${latest}</a>.`;
  if (revoked !== null) {
    return html`<p class="notice bad">
      <b>Version ${version} is revoked. Remove it if you have it.</b>${instead}<br />${revoked}
    </p>`;
  }
  if (yanked) return html`<p class="notice warn"><b>Version ${version} is yanked.</b>${instead}</p>`;
  return version !== latest && html`<p class="notice">This is version ${version}.${instead}</p>`;
}
