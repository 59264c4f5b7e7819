import { hostSchema, type SchemaNode } from '../../src/config/schema.ts';
import { manifests } from './manifests.ts';
import { byName, NOTICE, shown, table } from './markdown.ts';

function typeOf({ anyOf, enum: choices, type = [] }: SchemaNode & { anyOf?: SchemaNode[] }): string {
  return (anyOf?.map(typeOf) ?? choices?.map(shown) ?? [type].flat()).join(', ');
}

/** A row for each setting at or below `path`. */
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

export function settingsPage(): string[] {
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
    'Every key of `config.yaml`. [Keep it running](running.md#change-a-setting) says how to change them.',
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
