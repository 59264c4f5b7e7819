// Makes the fixture again: `npm run fixture:released`. It needs git's history, the sandbox and python3.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { readText } from '@claw/core/lib';
import { create } from 'tar';
import { FIXTURE, MADE_IN, portOf, startSurroundings, USER_HOME } from '../surroundings.ts';
import { configure, deployFleet, grant, installPackages } from './install.ts';
import * as live from './live.ts';
import { COMMIT, installRelease } from './release.ts';

/** A port that commands may serve on. Nothing listens there while the fixture is made. */
const GRANTED_PORT = '28461';
/** The plugins' sources are large, and what the chat has heard so far would only be in a test's way. */
const LEFT_OUT = /^\.\/(source\/my-|chat\/out\/.|replies\.jsonl|bin$|\.claw\/state\/claw\.sock)|\.pid$/;

const claw = installRelease();
const world = await startSurroundings(USER_HOME);
const backup = join(MADE_IN, 'backup.tgz');
let facts;
try {
  configure(world);
  const registry = await claw.serve('registry', 'serve', '--port', '0');
  const registryToken = await installPackages(claw, world, registry);
  await grant(claw, world, GRANTED_PORT);

  await claw.serve('gateway', 'start', '--foreground');
  await live.pair(claw, world);
  await deployFleet(claw);
  await live.addJobs(claw);
  await live.remember(claw, world);
  await live.beginGoal(claw);
  await live.startWatches(claw, world);
  await live.converse(claw, world);
  await live.ringTheDoor(JSON.parse(await claw.run('gateway', 'status', '--json')).url, world);
  await claw.run('job', 'run', 'script');
  await claw.run('heartbeat', 'run');
  await live.startSubagents(claw, world);
  await claw.run('backup', backup, '--secrets', '--yes');

  const urls = { model: world.model.url, telegram: world.telegram.url, site: world.site.url, registry };
  const ports = Object.fromEntries(Object.entries(urls).map(([name, url]) => [name, portOf(url)]));
  facts = { commit: COMMIT, node: claw.node, ports: { ...ports, granted: GRANTED_PORT }, registryToken };
} finally {
  // The home is left as a power cut leaves it, with a subagent at work and its newest rows in the WAL.
  await claw.killServers();
  const eyes = readText(join(USER_HOME, '.claw/state/plugins/eyes/daemon.pid'));
  if (eyes) process.kill(Number(eyes), 'SIGKILL');
  await world.close();
}

const home = join(MADE_IN, 'home.tgz');
const filter = (path) => !LEFT_OUT.test(path);
await create({ file: home, cwd: USER_HOME, gzip: { level: 9 }, portable: true, filter }, ['.']);

const ofThisMachine = [`${homedir()}/`, join(import.meta.dirname, '../../..')];
for (const archive of [home, backup]) {
  const bytes = gunzipSync(readFileSync(archive));
  const found = ofThisMachine.filter((text) => bytes.includes(text));
  if (found.length > 0) throw new Error(`${archive} names ${found.join(' and ')}.`);
}
mkdirSync(FIXTURE, { recursive: true });
copyFileSync(home, join(FIXTURE, 'home.tgz'));
copyFileSync(backup, join(FIXTURE, 'backup.tgz'));
writeFileSync(join(FIXTURE, 'facts.json'), `${JSON.stringify(facts, undefined, 2)}\n`);
