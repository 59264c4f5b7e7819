// Compiling the same schemas in every process would be a tenth of a short command's time.
import type { Manifest, Schema } from '@claw/core';
import { AJV_OPTIONS, MANIFEST_SCHEMA } from '@claw/core/kernel';
import { _, Ajv } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import type { Plugin } from 'esbuild';

/** Gives src/validators.ts the code of the schemas that these plugins are checked with as they start. */
export function compiledAhead(manifests: Manifest[]): Plugin {
  const schemas = manifests.flatMap(({ config, contributes = {}, terminal }): (Schema | undefined)[] => [
    config,
    { ...contributes.cli, ...terminal?.contributes?.cli }.ask?.options,
    ...Object.values({ ...contributes.channels, ...contributes.providers }).map(({ settings }) => settings),
  ]);
  const texts = [
    ...new Set([MANIFEST_SCHEMA, ...schemas].flatMap((schema) => (schema ? JSON.stringify(schema) : []))),
  ];

  const ajv = new Ajv({ ...AJV_OPTIONS, code: { source: true, esm: true, formats: _`AJV_OPTIONS.formats` } });
  const names = texts.map(
    (text, index) => (ajv.addSchema(JSON.parse(text), `check${index}`), `check${index}`),
  );
  const contents = `import { AJV_OPTIONS } from '@claw/core/kernel';
    ${standalone.default(ajv, Object.fromEntries(names.map((name) => [name, name])))};
    export const VALIDATORS = [${texts.map((text, index) => `[${JSON.stringify(text)}, ${names[index]}]`).join()}];`;
  return {
    name: 'validators',
    setup: (build) => build.onLoad({ filter: /cli\/src\/validators\.ts$/ }, () => ({ contents })),
  };
}
