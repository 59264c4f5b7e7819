// npm runs this after `npm install`, before `npm pack`, and for a git URL. In a global install it has not
// installed the build tools, and its settings would send a nested install to the global folder.
import { execSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';

const ORIGIN = 'cli/dist/origin.json';

const env = { ...process.env, npm_config_global: 'false', npm_config_location: 'project' };
delete env.npm_config_prefix;
const run = (command) => execSync(command, { env, stdio: ['ignore', 2, 2] });

if (!existsSync('node_modules/typescript')) run('npm ci --include=dev --ignore-scripts');
// npm prepares its clone of a git URL twice, and names the URL only the first time. A second build would wipe that out.
const isFromGit = process.cwd().includes('/_cacache/tmp/');
if (!isFromGit || !existsSync(ORIGIN)) run('npm run -s build');

// npm names the git URL that it is packing, and `claw update` goes back there. A password in it is left out.
const resolved = process.env._PACOTE_NO_PREPARE_?.split('\n').at(-1);
const packing = URL.canParse(resolved) && new URL(resolved);
if (packing) {
  const commit = packing.hash.slice(1);
  Object.assign(packing, { hash: '', password: '' }, packing.protocol !== 'git+ssh:' && { username: '' });
  writeFileSync(ORIGIN, JSON.stringify({ format: 1, source: packing.href, commit }));
}
