import { posix } from 'node:path';
import type { SkillPermissions } from '@claw/core/lib/skill';
import { isRecord, messageOf, oneLine } from '@claw/core/lib';
import { parseSkill, readFrontmatter } from '@claw/core/lib/skill';
import validVersion from 'semver/functions/valid.js';
import validRange from 'semver/ranges/valid.js';
import type { Files } from './files.ts';
import { isPackageName } from './names.ts';
import { isPublicKey } from './signature.ts';

export type Kind = 'skill' | 'plugin';

export type Permissions = Record<keyof SkillPermissions, string[]>;

interface Common {
  /** `name` or `@scope/name`. A skill's scope is `claw-scope` in its `metadata`. */
  name: string;
  /** Empty for a skill that gives none, which can be installed but not published. */
  version: string;
  description: string;
  license?: string;
  /** The public keys that may sign it: `claw-maintainers` for a skill, `clawPackage.maintainers` for a plugin. */
  maintainers: string[];
  /** The path of the file to show on its page. */
  readme?: string;
}

export interface SkillMetadata extends Common {
  kind: 'skill';
  /** Nothing when it declares none. */
  permissions?: Permissions;
}

export interface PluginMetadata extends Common {
  kind: 'plugin';
  main: string;
  /** The `claw` field, for the kernel to check. */
  manifest: Record<string, unknown>;
  /** npm packages, by range. */
  dependencies: Record<string, string>;
  /** `clawPackage.plugins`: the plugins that it needs, by range. */
  plugins: Record<string, string>;
  /** `clawPackage.native`: the paths of the binaries in it. */
  native: string[];
  /** `clawPackage.scripts`: the npm packages whose install scripts must run. Its own name stands for its own. */
  scripts: string[];
}

export type Metadata = SkillMetadata | PluginMetadata;

/** Reads SKILL.md or package.json. Without `kind`, a package.json with a `claw` field makes it a plugin. */
export function metadataOf(files: Files, kind?: Kind, fallbackName = ''): Metadata {
  const found = kindOf(files);
  if (kind && found && kind !== found)
    throw new Error(`it is a ${found}, not a ${kind}. Use \`claw ${found}\``);
  if (!kind && !found) throw new Error('it has neither a SKILL.md nor a package.json with a "claw" field');
  const metadata = (kind ?? found) === 'skill' ? skillMetadata(files, fallbackName) : pluginMetadata(files);
  const badKey = metadata.maintainers.find((key) => !isPublicKey(key));
  if (badKey)
    throw new Error(`its maintainer "${oneLine(badKey, 60)}" is not a public key such as ed25519:…`);
  return metadata;
}

/** Throws unless the package has what a registry needs. */
export function checkPublishable({ kind, name, version, description }: Metadata): void {
  const where = kind === 'skill' ? 'SKILL.md' : 'package.json';
  if (!isPackageName(name))
    throw new Error(`its ${where} needs a name of lower-case letters, digits and hyphens`);
  if (validVersion(version) !== version) {
    throw new Error(
      `its ${where} needs a version such as 1.0.0${kind === 'skill' ? ', under `metadata`' : ''}`,
    );
  }
  if (kind === 'skill' && !description) throw new Error('its SKILL.md needs a description');
}

function named(files: Files, name: string): string | undefined {
  return files.keys().find((path) => path.toLowerCase() === name);
}

function kindOf(files: Files): Kind | undefined {
  const text = textOf(files, 'package.json');
  const skill = named(files, 'skill.md') ? 'skill' : undefined;
  try {
    return text && JSON.parse(text).claw?.api ? 'plugin' : skill;
  } catch {
    return skill;
  }
}

function textOf(files: Files, path: string): string | undefined {
  return files.has(path) ? new TextDecoder().decode(files.get(path)) : undefined;
}

function skillMetadata(files: Files, fallbackName: string): SkillMetadata {
  const path = named(files, 'skill.md');
  if (!path) {
    const deeper = files.keys().find((other) => other.toLowerCase().endsWith('/skill.md'));
    const hint = deeper
      ? `. Name the folder of one skill, such as ${oneLine(posix.dirname(deeper), 200)}`
      : '';
    throw new Error(`it has no SKILL.md${hint}`);
  }
  const text = textOf(files, path)!;
  const { name, description, permissions } = parseSkill(text, fallbackName);
  const { fields } = readFrontmatter(text);
  const extra = isRecord(fields.metadata) ? fields.metadata : {};
  const words = (value: unknown): string[] =>
    [value].flat().flatMap((entry) => stringOf(entry)?.match(/[^\s,]+/g) ?? []);
  const [scope] = words(extra['claw-scope']).map((word) => word.replace(/^@?/, '@'));
  if (scope && !isPackageName(`${scope}/skill`)) {
    throw new Error('its claw-scope needs lower-case letters, digits and hyphens');
  }
  return {
    kind: 'skill',
    name: scope ? `${scope}/${name}` : name,
    version: stringOf(extra.version ?? fields.version) ?? '',
    description,
    license: stringOf(fields.license),
    maintainers: words(extra['claw-maintainers']),
    readme: named(files, 'readme.md') ?? path,
    permissions,
  };
}

function stringOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

function pluginMetadata(files: Files): PluginMetadata {
  const { name, version, description, license, main = 'index.js', claw, ...rest } = packageJson(files);
  const extra: Record<string, unknown> = { ...(rest.clawPackage as object) };
  if (!claw && (files.has('src/manifest.ts') || files.has('src/index.ts')))
    throw new Error(
      "it is a plugin's source, not yet built. Give its folder to `claw plugin install` or `pack`",
    );
  if (typeof claw !== 'object' || claw === null) throw new Error('its package.json has no "claw" field');
  if (typeof name !== 'string' || !isPackageName(name)) {
    throw new Error('its package.json needs a "name" that npm would accept');
  }
  if (typeof version !== 'string' || validVersion(version) !== version) {
    throw new Error('its package.json needs a "version" such as 1.0.0');
  }
  if (typeof main !== 'string') throw new Error('its package.json needs a "main" such as index.js');
  const entry = main.replace(/^\.\//, '');
  if (!files.has(entry))
    throw new Error(
      `its entry point, ${oneLine(entry, 200)}, is missing. Build it, or name that file in "main"`,
    );
  const dependencies = ranges({ ...(rest.dependencies as object), ...(rest.optionalDependencies as object) });
  // Nothing of claw's is on npm, so whatever has such a name there is a stranger's.
  const own = Object.keys(dependencies).find((other) => other.toLowerCase().startsWith('@claw/'));
  if (own) throw new Error(`its dependency ${own} is not on npm. Move it to devDependencies, and bundle it`);
  return {
    kind: 'plugin',
    name,
    version,
    description: stringOf(description) ?? '',
    license: stringOf(license),
    maintainers: list(extra.maintainers, 'maintainers'),
    readme: named(files, 'readme.md'),
    main: entry,
    manifest: { ...claw },
    dependencies,
    plugins: ranges({ ...(extra.plugins as object) }),
    native: list(extra.native, 'native'),
    scripts: list(extra.scripts, 'scripts'),
  };
}

function packageJson(files: Files): Record<string, unknown> {
  const text = textOf(files, 'package.json');
  if (text === undefined) throw new Error('it has no package.json');
  try {
    return { ...JSON.parse(text) };
  } catch (error) {
    throw new Error(`its package.json is not valid JSON: ${messageOf(error)}`, { cause: error });
  }
}

function list(given: unknown, key: string): string[] {
  const value = given ?? [];
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
  throw new Error(`clawPackage.${key} in its package.json must be a list of strings`);
}

/** A git or file dependency is refused: npm would run its scripts, or link to a folder outside. */
function ranges(entries: Record<string, unknown>): Record<string, string> {
  for (const [name, range] of Object.entries(entries)) {
    if (isPackageName(name.toLowerCase()) && typeof range === 'string' && validRange(range)) continue;
    throw new Error(`its dependency "${oneLine(name, 100)}" needs a version range such as ^1.0.0`);
  }
  return entries as Record<string, string>;
}
