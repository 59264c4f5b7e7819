import { readdirSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { unlessMissing } from '@claw/core/lib';
import { kitFolder } from '@claw/registry/build';
import { type Files, readFolder, writeFolder, writeTarball } from '@claw/registry/client';
import claw from '../../../package.json' with { type: 'json' };
import type { HostCommand } from '../commands/command.ts';
import { INSTALL_DIR, VERSION } from '../install.ts';
import { readPackage } from '../packages.ts';
import { publishedOn } from './to-registry.ts';

/** It must also do as the name of a tool. */
const NAME = /^[a-z\d][a-z\d_-]{0,63}$/;
const KIT = kitFolder(INSTALL_DIR);
const TEMPLATES = join(INSTALL_DIR, 'plugins/owner/authoring/templates');
const KIT_TARBALL = `vendor/claw-core-${VERSION}.tgz`;

const DESCRIPTIONS: Record<string, string> = {
  tool: 'A tool that counts words',
  channel: 'A channel for chatting through files in a folder',
  memory: 'Memory that is kept in JSON files',
  scheduler: 'A scheduler whose jobs are kept in a JSON file',
};

export const create: HostCommand = async ({ args, options, print, warn }, { profile }) => {
  const { kind = 'tool', registry } = options as { kind?: string; registry?: string };
  const folder = resolve(args[0]!);
  const name = basename(folder).toLowerCase().replaceAll(/[ .]+/g, '-');
  if (!NAME.test(name)) {
    throw new Error(`The folder names the plugin, so "${name}" must be at most 64 letters, digits, - and _.`);
  }
  const present = unlessMissing(() => readdirSync(folder)) ?? [];
  if (present.some((entry) => entry !== '.git'))
    throw new Error(`${folder} is not empty. Name a new folder.`);
  if (registry && (await publishedOn(registry, name, profile.secrets))) {
    warn(`${registry} has a package named ${name} already. Change "name" in package.json to @YOU/${name}.`);
  }

  const files = await fromTemplate(kind, name);
  files.set('package.json', Buffer.from(`${JSON.stringify(packageJson(kind, name), undefined, 2)}\n`));
  writeFolder(folder, new Map([...files, ...(await kitFiles())]));

  print(`Made the ${kind} plugin ${name} in ${folder}. Next:

  cd ${relative('.', folder) || '.'}
  claw plugin pack .         # a signed tarball, for \`claw plugin install\`
  npm install && npm test    # its types and its test`);
};

async function fromTemplate(kind: string, name: string): Promise<Files> {
  const files: Files = new Map();
  for (const template of ['common', kind]) {
    for (const [path, data] of await readFolder(join(TEMPLATES, template))) {
      // npm would leave a .gitignore out of claw's own package.
      files.set(
        path.replace(/^gitignore$/, '.$&'),
        Buffer.from(data.toString().replaceAll('my-plugin', name)),
      );
    }
  }
  return files;
}

async function kitFiles(): Promise<Files> {
  const tarball = await writeTarball(await readFolder(join(KIT, '@claw/core')), 'package');
  return new Map([[KIT_TARBALL, tarball]]);
}

function packageJson(kind: string, name: string): object {
  const { '@types/node': nodeTypes, typescript, vitest } = claw.devDependencies;
  return {
    name,
    version: '0.1.0',
    description: DESCRIPTIONS[kind],
    // Only the built package is for publishing.
    private: true,
    type: 'module',
    scripts: { build: 'claw plugin build .', test: 'tsc && vitest run' },
    devDependencies: {
      '@claw/core': `file:${KIT_TARBALL}`,
      '@types/node': nodeTypes,
      ...(kind === 'scheduler' && { croner: `^${readPackage(join(KIT, 'croner')).version}` }),
      typescript,
      vitest,
    },
    // Where claw runs on the Node that came with it, the machine's own is too old for the tests.
    ...(process.execPath.includes('/node_modules/') && { optionalDependencies: claw.optionalDependencies }),
  };
}
