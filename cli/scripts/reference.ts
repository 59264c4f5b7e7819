// Writes docs/commands.md and docs/settings.md from the built plugins' manifests. With --check it only compares.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CliDeclaration, Manifest } from '@claw/core';
import { readText } from '@claw/core/lib';
import { flagOf } from '@claw/core/lib/operations';
import { hostCommands } from '../src/commands/index.ts';
import { hostSchema, type SchemaNode } from '../src/config-schema.ts';
import { INSTALL_DIR } from '../src/install.ts';
import { asCliDeclaration } from '../src/operation-command.ts';
import { hostOperations } from '../src/operations/declarations.ts';
import { findPackages } from '../src/packages.ts';

const NOTICE = '<!-- Written by `npm run docs` from the manifests. Change those. -->';

const { packages, optional } = findPackages(join(INSTALL_DIR, 'no-installed-plugins'));
const manifests = [...packages, ...optional].map(({ id, manifest }) => ({ id, ...(manifest as Manifest) }));

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(header), `|${'---|'.repeat(header.length)}`, ...rows.map(line)].join('\n');
}

function shown(value: unknown): string {
  const isBlank = value === undefined || (typeof value === 'object' && Object.keys(value!).length === 0);
  return isBlank ? '' : `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;
}

function byName<Value>(entries: [string, Value][]): [string, Value][] {
  return entries.toSorted(([a], [b]) => (a < b ? -1 : 1));
}

function describeCommand([name, declaration]: [string, CliDeclaration]): string {
  const flags = Object.entries((declaration.options as SchemaNode | undefined)?.properties ?? {}).map(
    ([key, flag]) => {
      const fallback = shown(flag.default);
      return `- \`${flagOf(key)}${flag.type === 'boolean' ? '' : ' VALUE'}\`: ${flag.description}${fallback && ` (default: ${fallback})`}`;
    },
  );
  const usage = ['claw', name, declaration.each && '<kind>', declaration.arguments].filter(Boolean).join(' ');
  const more = declaration.each ? " The kind's [settings](settings.md#channels) are flags too." : '';
  return [
    `### \`${usage}\``,
    `${declaration.description}.${more}`,
    flags.join('\n'),
    `\`\`\`sh\n${declaration.example}\n\`\`\``,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function commandsPage(): string[] {
  const contributions = manifests.flatMap(({ contributes, terminal }) => [
    contributes,
    terminal?.contributes,
  ]);
  const operations = [hostOperations, ...contributions.map((each) => each?.operations ?? {})];
  const cli = [
    ...Object.entries(hostCommands),
    ...contributions.flatMap((each) => Object.entries(each?.cli ?? {})),
    ...operations
      .flatMap((each) => Object.entries(each))
      .map(([name, each]): [string, CliDeclaration] => [name, asCliDeclaration(name, each)]),
  ];
  const chat = manifests.flatMap(({ contributes }) => Object.entries(contributes?.commands ?? {}));
  const who = { anyone: 'anyone admitted', owner: 'you', private: 'you, in private' };
  return [
    '# Commands',
    NOTICE,
    '## In a chat',
    table(
      ['Command', 'Does', 'Who'],
      byName(chat).map(([name, each]) => [
        `\`/${[name, each.usage].join(' ').trim()}\``,
        each.description,
        who[each.who ?? 'owner'],
      ]),
    ),
    '## In a shell',
    'Every command takes `--help`, `--config PATH`, and `--yes` to answer its confirmations.',
    ...byName(cli).map(describeCommand),
  ];
}

/** A row for each setting at or below `path`. */
function typeOf({ anyOf, enum: choices, type = [] }: SchemaNode & { anyOf?: SchemaNode[] }): string {
  return (anyOf?.map(typeOf) ?? choices?.map(shown) ?? [type].flat()).join(', ');
}

function settingRows(path: string, node: SchemaNode): string[][] {
  const { properties = {}, patternProperties = {}, additionalProperties, items } = node;
  const named = [...Object.values(patternProperties), additionalProperties].find(
    (each) => typeof each === 'object',
  );
  const below = [
    ...Object.entries(properties).flatMap(([key, child]) =>
      settingRows(path ? `${path}.${key}` : key, child),
    ),
    ...(named?.properties ? settingRows(`${path}.NAME`, named) : []),
    ...(items?.properties ? settingRows(`${path}[]`, items) : []),
  ];
  if (below.length > 0 && !node.description) return below;
  return [[`\`${path}\``, typeOf(node), shown(node.default), node.description ?? ''], ...below];
}

function settingsPage(): string[] {
  const header = ['Key', 'Type', 'Default', 'Means'];
  const schemas = [
    hostSchema as SchemaNode,
    ...manifests.flatMap(({ config }) => (config as SchemaNode | undefined) ?? []),
  ];
  const agentSchemas = schemas.flatMap(
    ({ properties }) => (properties?.agents?.additionalProperties as SchemaNode) ?? [],
  );
  const perAgent = new Set(agentSchemas.flatMap(({ properties = {} }) => Object.keys(properties)));
  const tableOf = (isWanted: (key: string) => boolean): string => {
    const entries = schemas
      .flatMap(({ properties = {} }) => Object.entries(properties))
      .filter(([key]) => key !== 'agents' && isWanted(key));
    // Several plugins may read one key. The fullest account of it is kept.
    const rows = entries
      .flatMap(([key, node]) => settingRows(key, node))
      .toSorted((a, b) => a.join('').length - b.join('').length);
    return table(
      header,
      byName([...new Map(rows.map((row) => [row[0]!, row]))]).map(([, row]) => row),
    );
  };
  const kinds = (point: 'channels' | 'providers'): string[] =>
    byName(manifests.flatMap(({ contributes }) => Object.entries(contributes?.[point] ?? {}))).flatMap(
      ([name, { description, settings }]) =>
        settings
          ? [`### \`${point}.${name}\``, `${description}.`, table(header, settingRows('', settings))]
          : [],
    );
  return [
    '# Settings',
    NOTICE,
    'Every key of `config.yaml`. [Configuration](configuration.md) says how to change them.',
    '## For each agent',
    'These hold for every agent at the top level, and for one under `agents.NAME`.',
    tableOf((key) => perAgent.has(key)),
    '## For the whole home',
    tableOf((key) => !perAgent.has(key)),
    '## Channels',
    'A second account has the same name with a suffix, such as `telegram-work`. So has a second provider of one kind.',
    ...kinds('channels'),
    '## Providers',
    ...kinds('providers'),
  ];
}

for (const [name, blocks] of Object.entries({ commands: commandsPage(), settings: settingsPage() })) {
  const [file, text] = [join(INSTALL_DIR, `docs/${name}.md`), `${blocks.join('\n\n')}\n`];
  if (!process.argv.includes('--check')) writeFileSync(file, text);
  else if (readText(file) !== text) throw new Error(`docs/${name}.md is out of date. Run: npm run docs`);
}
