// Servers write their schemas in any draft, and with mistakes. claw checks arguments by draft 7, and providers
// refuse references and unions at the top. So each schema is rebuilt from the keywords that mean the same
// everywhere. The result never refuses a value that the original accepts, and the server checks the rest.
import { clip, isRecord } from '@claw/core/lib';

type Node = Record<string, unknown>;

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];
const BOUNDS =
  `minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems`.split(' ');
/** The model reads these in the description. As rules, they would change the arguments or fail to compile. */
const HINTS = ['format', 'pattern', 'default'];
/** What lies deeper, or past this many parts, accepts anything. */
const MAX_DEPTH = 12;
const MAX_SCHEMA_NODES = 1000;
const MAX_DESCRIPTION_CHARS = 1000;

export function portableSchema(root: unknown): Node {
  let parts = 0;

  function rebuild(node: unknown, outer: unknown[]): Node {
    if (!isRecord(node) || outer.includes(node) || outer.length > MAX_DEPTH || ++parts > MAX_SCHEMA_NODES)
      return {};
    const inner = (child: unknown): Node => rebuild(child, [...outer, node]);
    const union = listOf(node.anyOf ?? node.oneOf).map(inner);
    const all = [...listOf(node.allOf), ...(node.$ref ? [pointedAt(root, node.$ref)] : [])].map(inner);
    const own = {
      ...plainKeywords(node),
      ...members(node, inner),
      ...(union.length > 0 && { anyOf: union }),
    };

    // The usual way to describe a field whose type is defined elsewhere.
    const isWrapper = all.length === 1 && Object.keys(own).every((key) => key === 'description');
    const rebuilt = isWrapper ? { ...all[0], ...own } : { ...own, ...(all.length > 0 && { allOf: all }) };
    return node.nullable === true ? { anyOf: [rebuilt, { type: 'null' }] } : rebuilt;
  }

  return flatten(rebuild(root, []));
}

function plainKeywords(node: Node): Node {
  const types = [node.type].flat();
  const hints = HINTS.flatMap((key) =>
    node[key] === undefined ? [] : `(${key}: ${JSON.stringify(node[key])})`,
  );
  const description = [typeof node.description === 'string' ? node.description : [], hints].flat().join(' ');
  const values = 'const' in node ? [node.const] : listOf(node.enum);
  return {
    ...(types.length > 0 && types.every((type) => TYPES.includes(type as string)) && { type: node.type }),
    ...(description && { description: clip(description, MAX_DESCRIPTION_CHARS) }),
    ...(values.length > 0 && { enum: values }),
    ...Object.fromEntries(BOUNDS.flatMap((key) => (typeof node[key] === 'number' ? [[key, node[key]]] : []))),
  };
}

function members(node: Node, inner: (child: unknown) => Node): Node {
  const { properties, patternProperties, prefixItems, items } = node;
  const additional = patternProperties ? true : node.additionalProperties;
  const required = [...new Set(listOf(node.required))].filter((name) => typeof name === 'string');
  const tuple = listOf(prefixItems ?? items);
  const rest = prefixItems ? items : node.additionalItems;
  const kinds = rest === false || node.maxItems === tuple.length ? tuple : [...tuple, rest];
  return {
    ...(isRecord(properties) && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, inner(each)])),
    }),
    ...(required.length > 0 && { required }),
    ...(typeof additional === 'boolean' && { additionalProperties: additional }),
    ...(isRecord(additional) && { additionalProperties: inner(additional) }),
    ...(isRecord(items) && { items: inner(items) }),
    ...(tuple.length > 0 && { items: { anyOf: kinds.map(inner) } }),
  };
}

/** One object, with the arguments of all its variants. */
function flatten(schema: Node): Node {
  const [all, any] = [schema.allOf, schema.anyOf].map((branches) =>
    (listOf(branches) as Node[]).map(flatten),
  );
  const branches = [...all!, ...any!];
  const required = [...new Set([schema, ...all!].flatMap((each) => listOf(each.required)))];
  const variants = Map.groupBy(
    branches.flatMap(({ properties }) => Object.entries(properties as Node)),
    ([name]) => name,
  );
  const merged = Array.from(variants, ([name, found]) => [
    name,
    found.length === 1 ? found[0]![1] : { anyOf: found.map(([, each]) => each) },
  ]);
  const properties = { ...Object.fromEntries(merged), ...(schema.properties as Node) };
  // claw refuses arguments that a schema does not name, unless it says that there may be others.
  const open = !schema.properties && branches.every((each) => each.additionalProperties);
  const undescribed = required.some((name) => !Object.hasOwn(properties, name as string));
  const additional = schema.additionalProperties ?? (open || undescribed || undefined);
  return {
    type: 'object',
    properties,
    ...(required.length > 0 && { required }),
    ...(additional !== undefined && { additionalProperties: additional }),
  };
}

/** Follows a pointer such as `#/$defs/User`. One to another document leads nowhere. */
function pointedAt(root: unknown, reference: unknown): unknown {
  const [start, ...steps] = typeof reference === 'string' ? reference.split('/') : [];
  if (start !== '#') return undefined;
  return steps.reduce(
    (node, step) => (node as Node | undefined)?.[step.replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
