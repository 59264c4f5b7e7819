// Each parser meets strings of its own marks, in any order.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { validate } from '@claw/core/kernel';
import { shellQuote } from '@claw/core/lib';
import { stripSilenceToken } from '@claw/core/lib/conversation';
import { hostCovers, isHostEntry } from '@claw/core/lib/rights';
import { envLine, envLines, envValues } from '@claw/core/lib/env';
import { parseJson } from '@claw/core/lib/json';
import { toPlainText } from '@claw/core/lib/markdown';
import { expandSkill, parseSkill, reviseSkill } from '@claw/core/lib/skill';
import { tempDir } from '@claw/core/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readValue } from '../cli/src/config/file.ts';
import { parseCommand } from '../plugins/agent/chat/src/command-catalogue.ts';
import { parseDefinition } from '../plugins/automation/eyes/src/definition.ts';
import { definition } from '../plugins/automation/eyes/test/support.ts';
import { readDeclaration } from '../plugins/automation/fleet/src/declaration.ts';
import { parseCronMessage } from '../plugins/automation/fleet/src/cron-message.ts';
import { holdsTasks } from '../plugins/automation/heartbeat/src/checklist.ts';
import { entriesOf } from '../plugins/knowledge/memory/src/entries.ts';
import { writtenCall } from '../plugins/models/model-openai/src/chat/written-calls.ts';
import { holdsUrl } from '../plugins/base/policy/src/given-urls.ts';
import { parseCookies } from '../plugins/tools/tool-browser/src/cookies.ts';
import { parseSpec } from '../registry/client/sources/spec.ts';
import { metadataOf } from '../registry/format/metadata.ts';

const INHERITED = ['__proto__', 'constructor', 'toString'];
const madeOf = (...marks: string[]) => fc.string({ unit: fc.constantFrom(...marks, ...INHERITED) });
const yaml = madeOf(
  ...'a|1|: |- |\n|  |\t|[|]|{|}|,|"|&a |*a|!|!!binary | #x|“|”|<<: |description: '.split('|'),
);
const shell = madeOf(...`a, ,",',\\,$,$1,#,=,\`,\n,;,-,é`.split(','));
const address = madeOf(
  ...'https://h.test/a/b /blob/ a . / : 80 [ ] *. @ # %zz git+ .git npm: ^1 ..'.split(' '),
);
const markdown = madeOf(...'a|\n|\r\n| |- |# |<!--|-->|\uFEFF|*|NO_REPLY'.split('|'));

function forAll(input, check: (value) => unknown) {
  fc.assert(
    fc.property(input, (value) => void check(value)),
    { seed: 1, numRuns: 200 },
  );
}

/** A refusal is a plain `Error` of ours. Any other kind is a crash. */
function readsOrRefuses(read: () => unknown) {
  try {
    read();
  } catch (error) {
    expect([error.name, String(error.cause?.name)]).toEqual([
      'Error',
      expect.stringMatching(/^(Error|undefined)$/),
    ]);
  }
}

/** The JSON of `sample`, with one part swapped for an odd value. */
function damaged(sample: object) {
  const odd = fc.constantFrom(null, -1, true, '', ...INHERITED, [], [null], {}, { toString: 1 });
  let parts = 0;
  JSON.stringify(sample, (_, value) => (parts++, value));
  return fc
    .tuple(fc.nat(parts - 1), odd)
    .map(([place, swap]) => JSON.stringify(sample, (_, value) => (place-- === 0 ? swap : value)));
}

test('the lines of a .env file are the whole file, and a written value comes back among others', () => {
  forAll(shell, (text) => {
    expect(envLines(text).reduce((all, { raw }) => all + raw, '')).toBe(text);
    const line = envLine('B', text);
    if (!text.includes("'")) expect(line).toBeDefined();
    const values = Object.fromEntries(envValues(envLines(`A=1\n${line ?? ''}C="3"\n`)));
    expect(values).toEqual({ A: '1', B: line && text, C: '3' });
  });
});

test('any YAML is a setting or is refused, and any digits are kept where text is allowed', () => {
  forAll(yaml, (text) => readsOrRefuses(() => readValue('key', text, [])));
  forAll(fc.stringMatching(/^[+-]?\d{1,24}$/), (id) =>
    expect(String(readValue('key', id, [{ type: ['string', 'integer'] }]))).toBe(id),
  );
});

test('a revised skill has the new description, whatever the file held', () => {
  forAll(fc.tuple(yaml, yaml), ([earlier, given]) => {
    const description = `“${given.replaceAll(/\s+/g, ' ')}”`;
    const text = reviseSkill(`---\n${earlier}\n---\n`, { name: 'a', description, body: 'b' });
    expect(parseSkill(text, 'a').description).toBe(description);
  });
});

test('JSON reads as JSON.parse reads it, with a comment or a trailing comma too', () => {
  const json = fc.json({ maxDepth: 3 }).filter((text) => !text.includes('"__proto__":'));
  forAll(json, (text) => expect(parseJson(`// mine\n[${text},]`)).toEqual([JSON.parse(text)]));
  expect(() => parseJson('{"__proto__": {"a": 1}}')).toThrow('cannot have the key');
  expect(() => parseJson('{"a": 1,\n"a": 2}')).toThrow('a second "a" on line 2');
  expect(() => parseJson(String.raw`["C:\Users"]`)).toThrow('each backslash');
});

test('a damaged watch, manifest or package.json is refused in words', () => {
  const dir = tempDir();
  const host = { validate, agents: () => ['main'], home: join(dir, 'home') };
  const watch = definition('w', [{ type: 'file', root: '.', include: ['*'] }, 'file.change']);
  forAll(damaged(watch), (text) => readsOrRefuses(() => parseDefinition(text, { host, folder: dir })));

  const crons = [{ name: 'c', cron: '0 9 * * *', message: 'Say hi' }];
  forAll(damaged({ agent_id: 'a', display_name: 'A', scripts: ['scripts/a.sh'], crons }), (text) => {
    writeFileSync(join(dir, 'manifest.json'), text);
    readsOrRefuses(() => readDeclaration({ use: () => host }, dir));
  });

  const plugin = { name: 'a', version: '1.0.0', main: 'a.js', claw: { api: '1' }, dependencies: { b: '1' } };
  forAll(damaged(plugin), (text) => {
    const files = new Map(['package.json', 'a.js'].map((name) => [name, Buffer.from(text)]));
    readsOrRefuses(() => metadataOf(files));
  });
});

test('a cookie comes back from a cookies.txt, and a damaged export gives no odd policy', () => {
  forAll(fc.stringMatching(/^[!-~]{0,20}$/), (value) =>
    expect(parseCookies(`.a.test\tTRUE\t/\tFALSE\t0\tid\t${value}\n`)).toMatchObject([{ name: 'id', value }]),
  );
  const cookie = { name: 'id', value: '1', domain: 'a.test', expires: 1, sameSite: 'lax' };
  forAll(damaged([cookie]), (text) =>
    readsOrRefuses(() => expect(['Lax', undefined]).toContain(parseCookies(text)[0].sameSite)),
  );
});

test('a quoted word comes back from the splitters of command lines', () => {
  forAll(shell, (word) => {
    const given = shellQuote('first', `-${word}`);
    expect(expandSkill({ body: '$ARGUMENTS[1]' }, '/skill', given)).toBe(`-${word}`);
    readsOrRefuses(() => parseCronMessage(`run sh scripts/a.sh -${word}`, ['scripts/a.sh']));
  });
});

test('a chat command keeps all that follows its name', () => {
  forAll(shell, (rest) =>
    expect(parseCommand(`/New ${rest}`)).toEqual({ name: 'new', rest: rest.trimStart() }),
  );
});

test('a host entry covers itself, and no name that only ends alike', () => {
  forAll(address, (entry) => expect(!isHostEntry(entry) || hostCovers(entry, entry)).toBe(true));
  forAll(fc.domain(), (name) => {
    expect(hostCovers(`*.${name}`, `a.${name}:443`)).toBe(true);
    expect(hostCovers(`*.${name}`, `a${name}:443`)).toBe(false);
  });
});

test('a URL is found in a sentence, and a longer one is not', () => {
  forAll(fc.webUrl({ withQueryParameters: true }), (href) => {
    const url = new URL(href);
    expect(holdsUrl(`Open <${url.href}>, please.`, url)).toBe(true);
    expect(holdsUrl(`Open <${url.href}>, please.`, new URL(`${url.href}a`))).toBe(false);
  });
});

test('any install spec names a source or is refused in words', () => {
  const settings = { github: 'https://git.test', clawhub: 'https://hub.test', scopes: {} };
  const cwd = tempDir();
  forAll(address, (tail) => {
    for (const spec of [tail, `https://h.test/a/b/blob/main/${tail}`])
      readsOrRefuses(() => parseSpec(spec, { kind: 'skill', settings }, { cwd }));
  });
});

test('a tool call in markup keeps the name and text of its parameter', () => {
  forAll(fc.tuple(fc.constantFrom('path', ...INHERITED), shell), ([key, text]) => {
    const tools = [{ name: 'read', parameters: { properties: { [key]: { type: 'string' } } } }];
    const call = writtenCall(`<function=read><parameter=${key}>\n${text}\n</parameter></function>`, tools);
    expect(Object.entries(JSON.parse(call.arguments))).toEqual([[key, text]]);
  });
});

test('nothing after a task hides it, a memory file is its entries, and news is never silenced', () => {
  forAll(markdown, (text) => {
    expect(holdsTasks(`- Check the disk\n${text}`)).toBe(true);
    expect(entriesOf(text).reduce((all, { raw }) => all + raw, '')).toBe(text);
    expect(stripSilenceToken(`The disk is full. ${text}`)).toContain('The disk is full.');
  });
});

test('a paragraph with thousands of marks is shown as it was written, and the others as usual', () => {
  const tangle = '**a '.repeat(5000).trim();
  expect(toPlainText(`**Look**\n\n${tangle} *b*`)).toBe(`Look\n\n${tangle} *b*`);
  expect(toPlainText(`${'- '.repeat(100)}a`)).toBe(`${'- '.repeat(100)}a`);
});
