// OPENCLAW_PEERS=DIR node plugins/owner/import-openclaw/test/real/main.ts
// Imports a home that the real OpenClaw has made, with only loopback reachable. DIR is as `npm run bench -- --peers DIR`
// leaves it, or as after `npm install --prefix DIR/openclaw --ignore-scripts openclaw@2026.9.6`.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { globSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { end, launcher, until } from '../../../../../test/bench/processes.ts';
import { startOpenAI } from '../../../../../test/fakes/openai.ts';
import { fakeTelegram } from '../../../../../test/fakes/telegram.ts';
import { fingerprint } from '../openclaw.ts';
import { makeHome } from './make.ts';

const peers = process.env.OPENCLAW_PEERS;
assert(peers, 'Set OPENCLAW_PEERS to the folder that holds openclaw/node_modules.');
if (!process.argv.includes('--isolated')) {
  const again = [process.execPath, import.meta.filename, '--isolated'];
  const isolated = ['-rn', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...again];
  process.exit(spawnSync('unshare', isolated, { stdio: 'inherit' }).status ?? 1);
}

const home = mkdtempSync(join(tmpdir(), 'claw-from-openclaw-'));
const [model, telegram] = [await startOpenAI(), await fakeTelegram()];
const [ann, bob, club] = [telegram.user('Ann'), telegram.user('Bob'), telegram.group('Club')];
const { run, start } = launcher(join(import.meta.dirname, '../../../../../cli/bin/claw.js'), home, {});
const json = async (...args) => JSON.parse(/^[[{].*^[\]}]/ms.exec(await run(...args, '--json'))?.[0] ?? '[]');

console.error(`OpenClaw is making a home in ${home}. This takes a few minutes.`);
const theirs = await makeHome(peers, home, { model, telegram, ann, bob, club });
assert.match(await run('import', 'openclaw', '--dry-run'), /OpenClaw is still running/);
await end(theirs, 'SIGKILL');

const before = fingerprint(join(home, '.openclaw'));
const said = await run('import', 'openclaw', '--yes');
console.log(said);
assert.doesNotMatch(said, /marker-|still running/);
assert.match(await run('import', 'openclaw', '--yes'), /^There is nothing new/);
assert.deepEqual(fingerprint(join(home, '.openclaw')), before);
const holdsSecret = (file) => statSync(file).isFile() && readFileSync(file).includes('marker-');
assert.deepEqual(globSync(join(home, '.claw/**')).filter(holdsSecret), [join(home, '.claw/secrets.env')]);

const { fallbacks, mcpServers } = await json('config', 'get');
assert.deepEqual(fallbacks, ['custom-spare/mock-1', 'openrouter/qwen/qwen3-32b']);
assert.deepEqual(Object.keys(mcpServers), ['docs', 'files']);
assert.deepEqual(
  (await json('pair', 'list')).map(({ role }) => role),
  ['owner', 'guest', 'group'],
);
assert.deepEqual(
  (await json('job', 'list')).map(({ input }) => input.text),
  ['Sum up.', 'The dentist.'],
);
assert.equal((await json('skill', 'info', 'tides')).trusted, false);
assert.equal((await json('skill', 'info', 'packing')).trusted, true);
assert.match(await run('history', 'search', 'quinces'), /main\/openclaw\/guest/);
assert.match(await run('history', 'search', 'harbour'), /main\/openclaw\/owner +tool/);
const recalled = await run('memory', 'search', 'walrus sextant quinces regatta');
assert.deepEqual(recalled.match(/walrus|sextant|quinces|regatta/g).toSorted(), ['sextant', 'walrus']);

const ours = start('gateway', 'start', '--foreground', '--port', '0');
process.on('exit', () => ours.kill());
model.always('Here again.');
ann.say('Are you there?');
await until(() => ann.texts.includes('Here again.'));
assert.match(JSON.stringify(model.requests.at(-1).messages), /anchor alarm.*Petrel/);
await end(ours, 'SIGTERM');
rmSync(home, { recursive: true });
console.log('The import of a real home passed every check.');
process.exit(0);
