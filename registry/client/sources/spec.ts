import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { expandHome, oneLine } from '@claw/core/lib';
import validRange from 'semver/ranges/valid.js';
import { isPackageName, scopeOf } from '../../format/index.ts';
import { registryUrl } from '../api.ts';
import type { Market, Source } from './types.ts';

const MAX_SPEC_CHARS = 2000;
const ARCHIVE = /\.(tgz|tar\.gz|zip)$/i;
const GIT_URL = /^(git\+|git:\/\/|ssh:\/\/|file:\/\/|[\w.-]+@[\w.-]+:)|\.git\/?(#|$)/;
const GIT_HOSTS = ['github.com', 'gitlab.com', 'codeberg.org', 'bitbucket.org'];

/** Reads what the user typed after `install`. `registry` is the `--registry` flag. */
export function parseSpec(given: string, market: Market, where: { cwd: string; registry?: string }): Source {
  const spec = given.trim();
  if (spec.length > MAX_SPEC_CHARS)
    throw new Error(`That is over ${MAX_SPEC_CHARS} characters, too long for a name or an address.`);
  const path = resolve(where.cwd, expandHome(spec));
  const holdsPackage = ['SKILL.md', 'skill.md', 'package.json'].some((file) => existsSync(join(path, file)));
  if (/^[./~].*\.git\/?(#|$)/.test(spec) && !holdsPackage) return gitSource(`file://${path}`);
  if (/^skill\.md$/i.test(basename(path)) && existsSync(path)) return { type: 'file', path: dirname(path) };
  if (/^[./~]/.test(spec) || (holdsPackage && !where.registry)) return { type: 'file', path };
  if (URL.parse(spec.replace(/^git\+/, ''))?.password) {
    throw new Error('A URL with a password would be stored in the lockfile. Use a git credential helper.');
  }
  if (GIT_URL.test(spec)) return gitSource(spec.replace(/^git\+/, ''));
  if (/^https?:\/\//i.test(spec) && URL.canParse(spec)) return webSource(new URL(spec));
  if (ARCHIVE.test(spec)) return { type: 'file', path };

  const [, owner, repo, rest] = /^(?:github:)?(\w[\w.-]*)\/(\w[\w.-]*)([/@#].*)?$/.exec(spec) ?? [];
  if (!owner) return parseName(spec, market, where.registry);
  const [, folder, pick, ref] = /^(?:\/([^@#]*))?(?:@([^#]+))?(?:#(.+))?$/.exec(rest ?? '') ?? [];
  const url = `${market.settings.github.replace(/\/+$/, '')}/${owner}/${repo}`;
  return { type: 'git', url, ref, path: folder, pick };
}

/** `name`, `@scope/name` or either with `@range`, after an optional `clawhub:` or `npm:`. */
export function parseName(spec: string, market: Market, flag?: string): Source {
  const { kind, settings } = market;
  const [, prefix, typed = '', range = '*'] = /^(?:(clawhub|npm):)?(@?[^@]+)(?:@(.+))?$/.exec(spec) ?? [];
  const name = typed.toLowerCase();
  if (!isPackageName(name)) {
    throw new Error(`"${oneLine(spec, 100)}" is not the name of a ${kind}. A folder starts with ./ or /.`);
  }
  const wanted = range === 'latest' ? '*' : range;
  if (!validRange(wanted))
    throw new Error(`"${oneLine(range, 100)}" is not a version or a range such as ^1.2.`);

  const scope = scopeOf(name);
  const registry = prefix ? undefined : (boundRegistry(name, market) ?? flag ?? settings.url);
  if (registry && !isClawHub(registry, market))
    return { type: 'registry', url: registryUrl(registry), name, range: wanted };
  if (kind === 'plugin' && prefix === 'npm') return { type: 'npm', name, range: wanted };
  if (kind === 'skill' && prefix !== 'npm') {
    const slug = name.slice(name.indexOf('/') + 1);
    return {
      type: 'clawhub',
      url: registryUrl(settings.clawhub),
      owner: scope?.slice(1),
      slug,
      range: wanted,
    };
  }
  if (prefix) throw new Error(`${kind === 'skill' ? 'Skills' : 'Plugins'} do not come from ${prefix}.`);
  throw new Error(
    `No plugin "${name}" comes with claw, and no registry is set. Add --registry URL, or ask for npm:${name}.`,
  );
}

/** The registry that the name's scope is bound to. As with npm, `--registry` does not override it. */
export function boundRegistry(name: string, { settings }: Market): string | undefined {
  const url = settings.scopes[scopeOf(name) ?? ''];
  return url && registryUrl(url);
}

/** ClawHub's own address may be given wherever a registry of skills is. */
export function isClawHub(url: string, { kind, settings }: Market): boolean {
  return kind === 'skill' && registryUrl(url) === registryUrl(settings.clawhub);
}

/** `URL#ref:folder`, where either part may be left out. */
function gitSource(spec: string): Source {
  const [, url = spec, ref, path] = /^([^#]+)#([^:]+)?(?::(.*))?$/.exec(spec) ?? [];
  return { type: 'git', url, ref, path };
}

function webSource(url: URL): Source {
  if (ARCHIVE.test(url.pathname)) return { type: 'url', url: url.href };
  const [, repo, ref, path] =
    /^(\/.+?\/.+?)(?:\/-)?\/(?:tree|blob)\/([^/]+)\/?(.*)$/.exec(url.pathname) ?? [];
  if (repo) {
    const folder = unescape(path!).replace(/(^|\/)skill\.md$/i, '');
    return { type: 'git', url: url.origin + repo, ref, path: folder || undefined };
  }
  if (GIT_HOSTS.includes(url.host)) return gitSource(url.href);
  return { type: 'index', url: url.origin + url.pathname, pick: url.hash.slice(1) || undefined };
}

export function describeSource(source: Source): string {
  switch (source.type) {
    case 'registry':
      return `the registry at ${source.url}`;
    case 'clawhub':
      return `ClawHub, ${source.url}/${source.owner}/skills/${source.slug}`;
    case 'npm':
      return `npm, ${source.name}`;
    case 'git':
      return `git, ${source.url}${source.ref ? ` at ${source.ref}` : ''}${source.path ? `, in ${source.path}` : ''}`;
    case 'index':
      return `the index at ${source.url}`;
    case 'url':
      return source.url;
    case 'file':
      return source.path;
    case 'link':
      return `a link to ${source.path}`;
  }
}
