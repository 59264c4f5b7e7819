import { globSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/home.ts';

const read = (file) => readFileSync(join(ROOT, file), 'utf8');
const sources = (pattern) =>
  globSync(pattern, { cwd: ROOT, exclude: ['**/node_modules', '**/test', '**/*.test.ts'] });

/** The groups of plugins, from the bottom row up. */
const ROWS = ['base', 'models', 'agent', 'channels', 'knowledge', 'tools', 'automation', 'owner'];

/** Each import in these files, with relative ones as paths from the root. */
function importsIn(pattern) {
  const statement = /(?:^(?:import|export) (type )?(?:[^;']* from )?|\bimport\()'([^']+)'/gm;
  return sources(pattern).flatMap((file) =>
    Array.from(read(file).matchAll(statement), ([, typeOnly, target]) => ({
      file,
      typeOnly: !!typeOnly,
      target: target.startsWith('.') ? `/${relative(ROOT, resolve(ROOT, dirname(file), target))}` : target,
    })),
  );
}

const plugins = globSync('plugins/*/*/package.json', { cwd: ROOT }).map((file) => {
  const [, group, id] = file.split('/');
  return { id, row: ROWS.indexOf(group), ...JSON.parse(read(`cli/dist/plugins/${id}/package.json`)).claw };
});

/** The plugins whose services this one requires, or uses if they are there. */
function providersFor({ id, requires, optional }) {
  const services = Object.keys({ ...requires, ...optional });
  return plugins.filter((other) => other.id !== id && services.some((name) => other.provides?.[name]));
}

test('core imports nothing else of ours', () => {
  const imports = importsIn('core/**/*.ts');
  expect(imports.length).toBeGreaterThan(50);
  expect(imports.filter(({ target }) => /^(@claw\/|\/(?!core\/))/.test(target))).toEqual([]);
});

test("a plugin imports only its own files, libraries, core, the registry and the types of others' contracts", () => {
  const imports = importsIn('plugins/*/*/src/**/*.ts');
  const isAllowed = ({ file, target, typeOnly }) => {
    if (target.startsWith('/')) return target.startsWith(`/${file.split('/', 3).join('/')}/`);
    if (plugins.some(({ id }) => target === `@claw/${id}`)) return typeOnly;
    return (
      !target.startsWith('@claw/') ||
      /^@claw\/(core(\/manifest|\/kernel|\/lib(\/\w+)?)?|registry\/[\w/]+)$/.test(target)
    );
  };
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter((each) => !isAllowed(each))).toEqual([]);
});

test("a contract imports only types from core and other contracts, so that the author's kit can carry it", () => {
  const imports = importsIn('plugins/*/*/src/contract*.ts');
  expect(imports.length).toBeGreaterThan(3);
  expect(
    imports.filter(
      ({ target, typeOnly }) => !typeOnly || !/^(@claw\/|node:)|\/contract[\w-]*\.ts$/.test(target),
    ),
  ).toEqual([]);
});

test('every plugin lies in a row, and has a README', () => {
  expect(plugins.length).toBeGreaterThan(50);
  expect(plugins.filter(({ row }) => row < 0)).toEqual([]);
  expect(globSync('plugins/*/*/README.md', { cwd: ROOT })).toHaveLength(plugins.length);
});

test('a plugin uses no service from a row above its own, not even an optional one', () => {
  const upward = plugins.flatMap((plugin) =>
    providersFor(plugin).flatMap(({ id, row }) => (row > plugin.row ? `${plugin.id} → ${id}` : [])),
  );
  expect(upward).toEqual([]);
});

test("no plugins use each other's services in a cycle, not even optional ones", () => {
  const reaches = (from, goal, seen = new Set()) =>
    providersFor(from).some(
      (next) => next === goal || (!seen.has(next) && reaches(next, goal, seen.add(next))),
    );
  expect(plugins.filter((plugin) => reaches(plugin, plugin)).map(({ id }) => id)).toEqual([]);
});

test('limits have one spelling', () => {
  const files = sources('{core,cli/src,registry,plugins/*/*/src,skills/*/src}/**/*.ts');
  expect(files.filter((file) => /\b(MOST|LONGEST|LARGEST|LEAST)_[A-Z]/.test(read(file)))).toEqual([]);
});

test('the kernel stays under 800 lines and knows nothing of agents', () => {
  const text = sources('core/kernel/*.ts').map(read).join('');
  expect(text.split('\n').length).toBeLessThan(800);
  expect(text).not.toMatch(/\b(agent|model|channel|tool|conversation|skill)s?\b/i);
});

test("no plugin names another's data folder", () => {
  expect(sources('plugins/*/*/src/**/*.ts').filter((file) => /state\W+plugins/.test(read(file)))).toEqual([]);
});

test('no source file is over 300 lines', () => {
  const files = sources('{core,cli/src,registry,plugins/*/*/src,skills/*/src}/**/*.ts');
  expect(files.length).toBeGreaterThan(500);
  expect(files.filter((file) => read(file).split('\n').length > 300)).toEqual([]);
});
