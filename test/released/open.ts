// Brings the fixture to life. Only the names of what lay around the home change: the user's folder, the place
// where claw was installed, and the ports of the fakes.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { onTestFinished } from 'vitest';
import { fakeCrontab } from '../fakes/crontab.ts';
import { unlockAtEnd } from '../support/fleet.ts';
import { ROOT } from '../support/home.ts';
import { InProcessHome } from '../support/in-process.ts';
import { startServer } from '../support/sandbox.ts';
import facts from './fixture/facts.json' with { type: 'json' };
import { FIXTURE, portOf, RELEASE, startSurroundings, USER_HOME } from './surroundings.ts';

export type Released = Awaited<ReturnType<typeof openReleased>>;

/**
 * `upgraded`: the home is where the release left it, as far as any stored path can tell.
 * `restored`: the release's backup is restored at another path, so it is claw that must make its paths follow.
 */
export async function openReleased(how: 'upgraded' | 'restored') {
  const home = new InProcessHome();
  const restored = how === 'restored';
  unlockAtEnd(home.userHome);
  const crontab = fakeCrontab();
  home.env.PATH = `${crontab.dir}:${home.env.PATH}`;
  const flags = restored ? ['--exclude', './.claw'] : [];
  execFileSync('tar', [...flags, '--no-same-owner', '-xzf', join(FIXTURE, 'home.tgz'), '-C', home.userHome]);
  if (restored) await home.run('restore', join(FIXTURE, 'backup.tgz'), '--yes');

  const world = await startSurroundings(home.userHome);
  onTestFinished(() => world.close());
  // Telegram goes on counting from where it was.
  world.telegram.nextUpdateId += 1000;
  for (const chat of [world.ann, world.bob, world.family]) chat.lastMessageId = 1000;

  const reserved = { registry: await startServer(), granted: await startServer() };
  const ports = {
    model: portOf(world.model.url),
    telegram: portOf(world.telegram.url),
    site: portOf(world.site.url),
    registry: portOf(reserved.registry.url),
    granted: portOf(reserved.granted.url),
  };
  const names = new Map([
    [facts.node, process.execPath],
    [RELEASE, ROOT],
    ...(restored ? [[`${USER_HOME}/.claw`, `${USER_HOME}/.claw`]] : []),
    [USER_HOME, home.userHome],
    ...Object.entries(facts.ports).map(([name, port]) => [port, ports[name]]),
  ]);
  renameIn(home.userHome, names);
  // Nobody answers a question here, so one fails its step at once.
  await home.run('config', 'set', 'approvalSeconds', '1');
  if (!restored) crontab.set(readFileSync(join(home.userHome, 'crontab')));
  /** A port is held until claw is to serve on it, so that no other test takes it. */
  const vacate = async (name) => (await reserved[name].close(), ports[name]);
  return { ...world, home, restored, crontab, vacate, registryToken: facts.registryToken };
}

/** Of two names that match at one place, the earlier wins. */
function renameIn(folder: string, names: Map<string, string>): void {
  const patterns = [...names.keys()].map((name) =>
    name.startsWith('/') ? RegExp.escape(name) : `\\b${name}\\b`,
  );
  const pattern = new RegExp(patterns.join('|'), 'g');
  const rename = (text) => text.replace(pattern, (name) => names.get(name));

  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  for (const file of entries
    .filter((each) => each.isFile())
    .map((each) => join(each.parentPath, each.name))) {
    // Packages are held to their digests, and the registry's tables name nothing around them.
    if (/\/\.store\/|\/registry\/|\.sqlite-|\/cache\/.*\.sqlite$/.test(file)) continue;
    if (file.endsWith('.sqlite')) renameInDatabase(file, rename);
    else {
      const text = readFileSync(file, 'utf8');
      if (!text.includes('\0') && rename(text) !== text) writeFileSync(file, rename(text));
    }
  }
}

function renameInDatabase(file: string, rename: (text: string) => string): void {
  using db = new DatabaseSync(file);
  db.function('renamed', rename);
  const columns = db.prepare(
    `SELECT t.name AS "table", c.name AS "column" FROM pragma_table_list t, pragma_table_info(t.name) c
     WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite_%' AND c.type = 'TEXT'`,
  );
  const updates = (columns.all() as Record<string, string>[]).map(
    ({ table, column }) =>
      `UPDATE ${table} SET "${column}" = renamed("${column}") WHERE "${column}" NOT NULL`,
  );
  db.exec(['BEGIN', ...updates, 'COMMIT'].join(';'));
}
