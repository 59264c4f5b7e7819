import { isRecord } from '@claw/core/lib';

type Node = Record<string, unknown>;

const COMBINING = ['anyOf', 'oneOf', 'allOf', 'not', '$ref', 'const', 'prefixItems', 'patternProperties'];

/** Whether each part has one type and only text in its enum, as the schemas of claw's own tools have. */
export function isSimpleSchema(schema: unknown): boolean {
  if (!isRecord(schema) || typeof schema.type !== 'string') return false;
  if (COMBINING.some((keyword) => keyword in schema) || (schema.enum && !isTextEnum(schema.enum)))
    return false;
  if (schema.type === 'array') return isSimpleSchema(schema.items);
  return Object.values(schema.properties ?? {}).every(isSimpleSchema);
}

/**
 * The schema with one type for each part, and no keyword that a server may not know. Of a union it keeps the first
 * branch. The arguments are still checked against the whole schema.
 */
export function simpleSchema(schema: unknown): Node {
  const given = isRecord(schema) ? schema : {};
  const branches = [given.anyOf ?? given.oneOf ?? given.allOf].flat().filter(isRecord);
  const node = { ...branches.find(({ type }) => type !== 'null'), ...given };
  const values = 'const' in node ? [node.const] : node.enum;
  const type = typeOf(node, Array.isArray(values) ? values[0] : undefined);
  const keepsEnum = type === 'string' && isTextEnum(values);
  const hint = values && !keepsEnum ? `(one of ${JSON.stringify(values)})` : undefined;
  const description = [node.description, hint].filter((part) => typeof part === 'string').join(' ');
  return {
    type,
    ...(description && { description }),
    ...(keepsEnum && { enum: values }),
    ...(type === 'array' && { items: simpleSchema(node.items) }),
    ...(type === 'object' && membersOf(node)),
  };
}

function typeOf({ type, properties, items }: Node, example: unknown): string {
  const named = [type].flat().find((each) => typeof each === 'string' && each !== 'null');
  if (typeof named === 'string') return named;
  if (properties) return 'object';
  if (items) return 'array';
  return typeof example === 'number' || typeof example === 'boolean' ? typeof example : 'string';
}

function membersOf({ properties, required }: Node): Node {
  const members = Object.entries(properties ?? {}).map(([name, each]) => [name, simpleSchema(each)] as const);
  const needed = members.flatMap(([name]) => ([required].flat().includes(name) ? name : []));
  return { properties: Object.fromEntries(members), ...(needed.length > 0 && { required: needed }) };
}

function isTextEnum(values: unknown): boolean {
  return Array.isArray(values) && values.every((value) => typeof value === 'string' && value !== '');
}
