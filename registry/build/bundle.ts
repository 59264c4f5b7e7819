import { dirname, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BuildOptions } from 'esbuild';
import type { Files } from '../format/index.ts';

/** Bundled CommonJS libraries require Node's own modules. */
const requireFrom = (url: string): string =>
  `const require=process.getBuiltinModule("node:module").createRequire(${url});`;

/** Bundles modules of `folder` for Node, in memory. `options` are esbuild's. */
export async function bundle(folder: string, entries: string[], options: BuildOptions = {}): Promise<Files> {
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    absWorkingDir: folder,
    entryPoints: entries,
    outdir: 'dist',
    bundle: true,
    // What is imported with `import()` is read only when it is needed.
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node24',
    mainFields: ['module', 'main'],
    minify: true,
    // grammy's fetch recognises an AbortSignal by the name of its class.
    keepNames: true,
    banner: { js: requireFrom('import.meta.url') },
    logLevel: 'silent',
    ...options,
    write: false,
  });
  return new Map(
    outputFiles.map(({ path, contents }) => [relative(`${folder}/dist`, path), Buffer.from(contents)]),
  );
}

/** Runs a TypeScript module whose imports Node could not resolve alone, and returns its exports. */
export async function evaluate(file: string, options: BuildOptions = {}): Promise<Record<string, unknown>> {
  const url = JSON.stringify(pathToFileURL(file));
  const [code] = await bundle(dirname(file), [file], {
    ...options,
    splitting: false,
    banner: { js: requireFrom(url) },
    define: { 'import.meta.url': url, 'import.meta.dirname': JSON.stringify(dirname(file)) },
  });
  return import(`data:text/javascript;base64,${code![1].toString('base64')}`);
}
