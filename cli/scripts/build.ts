// Builds the CLI and the author's kit into cli/dist, and each plugin into a package in cli/dist/plugins.
// Given the names of plugins, it builds only those again, with the kit of the last whole build.
import { execFile } from 'node:child_process';
import { cpSync, globSync, rmSync } from 'node:fs';
import { findPackageJSON } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Manifest } from '@claw/core';
import { buildPlugin, bundle, kitFolder, writeDist } from '@claw/registry/build';
import { type Files, writeFolder } from '@claw/registry/client';
import core from '../../core/package.json' with { type: 'json' };
import claw from '../../package.json' with { type: 'json' };
import { BUNDLED_PLUGINS } from '../src/install.ts';
import { readPackage } from '../src/packages.ts';
import { compiledAhead } from './validators.ts';

const root = resolve(import.meta.dirname, '../..');
const KIT = kitFolder(root);
const coreEntries = Object.values(core.exports);

/** `core` as a package of JavaScript. Its libraries are bundled, so it works with none installed. */
async function buildCore(): Promise<Files> {
  const { name, description, license, type, devDependencies } = core;
  const exports = Object.entries(core.exports).map(([key, path]) => [key, path.replace(/ts$/, 'js')]);
  const built = {
    name,
    version: claw.version,
    description,
    license,
    type,
    sideEffects: false,
    exports: Object.fromEntries(exports),
    // For its types alone.
    dependencies: { typebox: devDependencies.typebox },
  };
  const files = await bundle(join(root, 'core'), coreEntries, { external: ['vitest'] });
  return files.set('package.json', Buffer.from(`${JSON.stringify(built, undefined, 2)}\n`));
}

function writeCoreTypes(to: string): Promise<unknown> {
  const flags = '--ignoreConfig --declaration --emitDeclarationOnly --noCheck --module nodenext --types node';
  const args = [...flags.split(' '), '--outDir', to, ...coreEntries];
  return promisify(execFile)(join(root, 'node_modules/.bin/tsc'), args, { cwd: join(root, 'core') });
}

/** A bundled skill's script becomes one file, so that it needs no install. */
async function buildSkill(folder: string): Promise<void> {
  writeDist(
    folder,
    await bundle(folder, ['src/main.ts'], { splitting: false, outExtension: { '.js': '.mjs' } }),
  );
}

function buildPlugins(pattern: string): Promise<Manifest[]> {
  const manifests = globSync(`plugins/*/${pattern}/src/manifest.ts`, { cwd: root });
  if (manifests.length === 0) throw new Error(`No plugin is called ${pattern}.`);
  return Promise.all(manifests.map((manifest) => buildBundledPlugin(join(root, manifest, '../..'))));
}

async function buildBundledPlugin(folder: string): Promise<Manifest> {
  const files = await buildPlugin(folder, root);
  const built = join(BUNDLED_PLUGINS, basename(folder));
  rmSync(built, { recursive: true, force: true });
  writeFolder(built, files);
  return readPackage(built).manifest as Manifest;
}

/** Plugins are built with the kit, and the CLI with their schemas. */
async function buildEverything(): Promise<void> {
  const dist = writeDist(join(root, 'cli'), new Map());
  writeFolder(join(KIT, core.name), await buildCore());
  // The scheduler template imports it.
  cpSync(dirname(findPackageJSON('croner', import.meta.url)!), join(KIT, 'croner'), { recursive: true });

  const [manifests] = await Promise.all([
    buildPlugins('*'),
    writeCoreTypes(join(KIT, core.name)),
    ...globSync('skills/*/src', { cwd: root }).map((source) => buildSkill(join(root, source, '..'))),
  ]);
  const options = { external: Object.keys(claw.dependencies), plugins: [compiledAhead(manifests)] };
  writeFolder(dist, await bundle(join(root, 'cli'), ['src/main.ts'], options));
}

const named = process.argv.slice(2);
await (named.length > 0 ? Promise.all(named.map(buildPlugins)) : buildEverything());
