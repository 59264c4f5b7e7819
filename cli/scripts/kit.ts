// The author's kit: `core` as a package that works with none of its libraries installed.
import { execFile } from 'node:child_process';
import { appendFileSync, globSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { bundle, kitFolder } from '@claw/registry/build';
import { type Files, writeFolder } from '@claw/registry/client';
import core from '../../core/package.json' with { type: 'json' };
import claw from '../../package.json' with { type: 'json' };
import { INSTALL_DIR } from '../src/install.ts';

const SOURCE = join(INSTALL_DIR, 'core');
const BUILT = join(kitFolder(INSTALL_DIR), core.name);
const ENTRIES = Object.values(core.exports);

export async function buildKitCode(): Promise<void> {
  const { name, description, license, type, devDependencies } = core;
  const exports = Object.entries(core.exports).map(([key, path]) => [key, path.replace(/ts$/, 'js')]);
  const manifest = {
    name,
    version: claw.version,
    description,
    license,
    type,
    sideEffects: false,
    exports: { ...Object.fromEntries(exports), './plugins/*': { types: './plugins/*/contract.d.ts' } },
    // For its types alone.
    dependencies: { typebox: devDependencies.typebox },
  };
  const files = await bundle(SOURCE, ENTRIES, { external: ['vitest'] });
  writeFolder(BUILT, files.set('package.json', Buffer.from(`${JSON.stringify(manifest, undefined, 2)}\n`)));
}

/** With the bundled plugins' contracts, so that an author's editor knows their services and extension points too. */
export async function buildKitTypes(): Promise<void> {
  const flags = '--ignoreConfig --declaration --emitDeclarationOnly --noCheck --module nodenext --types node';
  const args = [...flags.split(' '), '--outDir', BUILT, ...ENTRIES];
  await promisify(execFile)(join(INSTALL_DIR, 'node_modules/.bin/tsc'), args, { cwd: SOURCE });

  const contracts = pluginContracts();
  writeFolder(join(BUILT, 'plugins'), contracts);
  const imports = Array.from(
    contracts.keys(),
    (file) => `import '../plugins/${file.replace(/d\.ts$/, 'js')}';\n`,
  );
  appendFileSync(join(BUILT, 'contracts/index.d.ts'), imports.join(''));
}

/** In the kit, the contract of `@claw/NAME` is `@claw/core/plugins/NAME`. */
function pluginContracts(): Files {
  const files: Files = new Map();
  for (const path of globSync('plugins/*/*/src/contract*.ts', { cwd: INSTALL_DIR }).toSorted()) {
    const source = readFileSync(join(INSTALL_DIR, path), 'utf8');
    const types = source.replaceAll(/from '@claw\/(?!core\b)/g, "from '@claw/core/plugins/");
    files.set(`${basename(join(path, '../..'))}/${basename(path, '.ts')}.d.ts`, Buffer.from(types));
  }
  return files;
}
