// Builds the CLI and the author's kit into cli/dist, and each plugin into a package in cli/dist/plugins.
// Given the names of plugins, it builds only those again, with the kit of the last whole build.
import { globSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Manifest } from '@claw/core';
import { buildPlugin, bundle, writeDist } from '@claw/registry/build';
import { writeFolder } from '@claw/registry/client';
import claw from '../../package.json' with { type: 'json' };
import { BUNDLED_PLUGINS } from '../src/install.ts';
import { readPackage } from '../src/packages.ts';
import { buildKitCode, buildKitTypes } from './kit.ts';
import { compiledAhead } from './validators.ts';

const root = resolve(import.meta.dirname, '../..');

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
  await buildKitCode();

  const [manifests] = await Promise.all([
    buildPlugins('*'),
    buildKitTypes(),
    ...globSync('skills/*/src', { cwd: root }).map((source) => buildSkill(join(root, source, '..'))),
  ]);
  const options = { external: Object.keys(claw.dependencies), plugins: [compiledAhead(manifests)] };
  writeFolder(dist, await bundle(join(root, 'cli'), ['src/main.ts'], options));
}

const named = process.argv.slice(2);
await (named.length > 0 ? Promise.all(named.map(buildPlugins)) : buildEverything());
