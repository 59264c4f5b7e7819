// npm runs this after `npm install`, before `npm pack`, and for a git URL. In a global install it has not
// installed the build tools, and its settings would send a nested install to the global folder.
import { execSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const ORIGIN = 'cli/dist/origin.json';

const env = { ...process.env, npm_config_global: 'false', npm_config_location: 'project' };
delete env.npm_config_prefix;
const run = (command) => execSync(command, { env, stdio: ['ignore', 2, 2] });

// For `npm install --global GIT_URL`, npm prepares its temporary clone with a second global install, over the
// one under way. That leaves a link to the clone, which is then deleted, and loses the dependencies. Both are
// put right here.
const { npm_config_global: global, npm_config_global_prefix: prefix } = process.env;
const isFromGit = process.cwd().includes('/_cacache/tmp/');
const installed = isFromGit && global === 'true' && join(prefix, 'lib/node_modules/claw');

if (installed && lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink()) {
  rmSync(installed);
  mkdirSync(installed);
}

if (!existsSync('node_modules/typescript')) run('npm ci --include=dev --ignore-scripts');
// npm prepares its clone twice, and names the URL only the first time. A second build would wipe that out.
if (!isFromGit || !existsSync(ORIGIN)) run('npm run -s build');

// npm names the git URL that it is packing, and `claw update` goes back there. A password in it is left out.
const resolved = process.env._PACOTE_NO_PREPARE_?.split('\n').at(-1);
const packing = URL.canParse(resolved) && new URL(resolved);
if (packing) {
  const commit = packing.hash.slice(1);
  Object.assign(packing, { hash: '', password: '' }, packing.protocol !== 'git+ssh:' && { username: '' });
  writeFileSync(ORIGIN, JSON.stringify({ format: 1, source: packing.href, commit }));
}

if (installed) {
  const { optionalDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const nodes = Object.keys(optionalDependencies).map((name) => `${name}/bin`);
  copyPackages(['esbuild', '@esbuild'], installed);
  // npm may take the optional ones for failed, and remove them from their usual place.
  copyPackages([...nodes, 'esbuild', '@esbuild'], join(installed, 'cli'));
}

function copyPackages(names, to) {
  for (const from of names.map((name) => join('node_modules', name)).filter(existsSync)) {
    cpSync(from, join(to, from), { recursive: true });
  }
}
