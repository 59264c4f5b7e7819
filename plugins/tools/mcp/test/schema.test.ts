import { validate } from '@claw/core/kernel';
import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { portableSchema } from '../src/schema.ts';

const settings = { seed: 9, numRuns: 60 };
const some = (fields) => fc.record(fields, { requiredKeys: [] });
const few = (item) => fc.array(item, { minLength: 1, maxLength: 2 });
const key = fc.constantFrom('a', 'b');
const value = fc.letrec((tie) => ({
  any: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, 0, 5, 'a', true),
    few(tie('any')),
    fc.dictionary(key, tie('any')),
  ),
})).any;

test('a rebuilt schema accepts whatever draft 2020-12 accepts, and leaves the value as it is', () => {
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        fc.boolean(),
        some({ type: fc.constantFrom('string', 'number', ['null', 'array']), default: value }),
        some({ const: value, minimum: fc.nat(6) }),
      ),
      some({ prefixItems: few(tie('node')), items: tie('node'), maxItems: fc.nat(2) }),
      some({
        properties: fc.dictionary(key, tie('node')),
        required: fc.uniqueArray(key),
        additionalProperties: tie('node'),
        patternProperties: fc.constant({ a: true }),
      }),
      some({ oneOf: few(tie('node')), allOf: few(tie('node')), not: tie('node') }),
    ),
  }));
  const ajv = new Ajv2020({ strict: false, validateSchema: false });
  fc.assert(
    fc.property(node, fc.array(value, { minLength: 20 }), (defined, values) => {
      const original = JSON.parse(
        JSON.stringify({ $defs: { defined }, properties: { x: { $ref: '#/$defs/defined' } } }),
      );
      const [accepts, rebuilt] = [ajv.compile(original), portableSchema(original)];
      for (const x of JSON.parse(JSON.stringify(values)).filter((each) => accepts({ x: each }))) {
        const args = structuredClone({ x });
        expect([validate(rebuilt, args), args]).toEqual([[], { x }]);
      }
    }),
    settings,
  );
});

test('any JSON at all becomes an object schema that compiles', () => {
  const keyword = fc.constantFrom(
    ...'type properties items required enum anyOf allOf $ref $async nullable minimum additionalProperties'.split(
      ' ',
    ),
  );
  const { junk } = fc.letrec((tie) => ({
    junk: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, 1, '#', '#/items', 'string', 'x'),
      few(tie('junk')),
      fc.dictionary(keyword, tie('junk'), { maxKeys: 4 }),
    ),
  }));
  fc.assert(
    fc.property(junk, junk, (top, x) => {
      for (const schema of [top, { properties: { x } }].map(portableSchema)) {
        expect(schema.type).toBe('object');
        expect(validate(schema, { x: 1 })).toBeInstanceOf(Array);
      }
    }),
    settings,
  );
});

test('variants at the top become one object, and references that multiply are cut short', () => {
  const variant = (name) => ({
    properties: { kind: { const: name }, [name]: { type: 'string' } },
    required: [name],
  });
  expect(portableSchema({ oneOf: [variant('id'), variant('path')] })).toEqual({
    type: 'object',
    properties: {
      kind: { anyOf: [{ enum: ['id'] }, { enum: ['path'] }] },
      id: { type: 'string' },
      path: { type: 'string' },
    },
  });

  const level = (n) => ({ allOf: Array.from({ length: 50 }, () => ({ $ref: `#/$defs/${n + 1}` })) });
  const $defs = Array.from({ length: 30 }, (_, n) => level(n));
  expect(JSON.stringify(portableSchema({ $defs, properties: { x: level(0) } })).length).toBeLessThan(20_000);
});
