import { globSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/home.ts';

const read = (file) => readFileSync(join(ROOT, file), 'utf8');
const sources = (pattern) =>
  globSync(pattern, { cwd: ROOT, exclude: ['**/node_modules', '**/test', '**/*.test.ts'] });

/** Each import in these files, with relative ones as paths from the root. */
function importsIn(pattern) {
  return sources(pattern).flatMap((file) =>
    Array.from(read(file).matchAll(/(?:^import |\bfrom |\bimport\()'([^']+)'/gm), ([, target]) => ({
      file,
      target: target.startsWith('.') ? `/${relative(ROOT, resolve(ROOT, dirname(file), target))}` : target,
    })),
  );
}

test('core imports nothing else of ours', () => {
  const imports = importsIn('core/**/*.ts');
  expect(imports.length).toBeGreaterThan(50);
  expect(imports.filter(({ target }) => /^(@claw\/|\/(?!core\/))/.test(target))).toEqual([]);
});

test("a plugin imports only its own files, libraries, core's public entry points and the registry's client", () => {
  const imports = importsIn('plugins/*/src/**/*.ts');
  const allowed = ({ file, target }) =>
    target.startsWith('/')
      ? target.startsWith(`/${file.split('/', 2).join('/')}/`)
      : !target.startsWith('@claw/') ||
        /^@claw\/(core(\/manifest|\/lib(\/\w+)?)?|registry\/client(\/\w+)?)$/.test(target);
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter((each) => !allowed(each))).toEqual([]);
});

test('a plugin uses no service from a row above its own', () => {
  const rows = [
    ['host'],
    ['store'],
    ['inbox', 'outbox', 'history', 'policy', 'sandbox', 'http'],
    ['agent', 'models', 'chat'],
  ];
  const rowOf = (name) => rows.findIndex((row) => row.includes(name)) + 1 || Infinity;
  const upward = globSync('plugins/*/dist/package.json', { cwd: ROOT }).flatMap((file) => {
    const [, plugin] = file.split('/');
    const { requires = {} } = JSON.parse(read(file)).claw;
    return Object.keys(requires).flatMap((service) =>
      rowOf(service) > rowOf(plugin) ? `${plugin} → ${service}` : [],
    );
  });
  expect(upward).toEqual([]);
});

test('the kernel stays under 800 lines and knows nothing of agents', () => {
  const text = sources('core/kernel/*.ts').map(read).join('');
  expect(text.split('\n').length).toBeLessThan(800);
  expect(text).not.toMatch(/\b(agent|model|channel|tool|conversation|skill)s?\b/i);
});

test("no plugin names another's data folder", () => {
  expect(sources('plugins/*/src/**/*.ts').filter((file) => /state\W+plugins/.test(read(file)))).toEqual([]);
});

test('no source file is over 300 lines', () => {
  const files = sources('{core,cli/src,registry,plugins/*/src,skills/*/src}/**/*.ts');
  expect(files.length).toBeGreaterThan(500);
  expect(files.filter((file) => read(file).split('\n').length > 300)).toEqual([]);
});
