import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { type Home, ROOT } from './home.ts';
import { InProcessHome } from './in-process.ts';
import { put } from './sandbox.ts';

/** Root's deploys make files immutable, and those could not be deleted with the test's folders. */
export function unlockAtEnd(folder: string): void {
  onTestFinished(() => unlock(folder));
}

export function unlock(path: string): void {
  spawnSync('chattr', ['-R', '-f', '-i', path]);
}

/** Copies the example fleet into the user's home, and returns its folder. */
export function exampleFleet(home: Home, name = 'fleet'): string {
  const dir = join(home.userHome, name);
  cpSync(join(ROOT, 'docs/example-fleet'), dir, { recursive: true });
  unlockAtEnd(home.userHome);
  return dir;
}

/** A shell script that prints this result. */
export const saying = (result: object) => `echo '${JSON.stringify(result)}'\n`;

/** Everything below a folder: a file's text, a link's target, or `/`. */
export function tree(dir: string): Record<string, string> {
  const entries = existsSync(dir) ? readdirSync(dir, { recursive: true, withFileTypes: true }) : [];
  return Object.fromEntries(
    entries.map((entry) => {
      const path = join(entry.parentPath, entry.name);
      if (entry.isSymbolicLink()) return [relative(dir, path), `-> ${readlinkSync(path)}`];
      return [relative(dir, path), entry.isDirectory() ? '/' : readFileSync(path, 'utf8')];
    }),
  );
}

/** A home with the source folder of a small agent, not yet deployed. */
export function sourceFolder(changes: object = {}, home: Home = new InProcessHome(), id = 'fix') {
  unlockAtEnd(home.userHome);
  const fleet = join(home.userHome, 'src');
  const dir = join(fleet, id);
  let manifest = {
    agent_id: id,
    display_name: `Mr ${id}`,
    config_files: [
      { src: 'SOUL.md', immutable: true },
      { src: 'IDENTITY.md' },
      { src: 'TOOLS.md' },
      { src: 'MEMORY.md' },
    ],
    scripts: ['scripts/heartbeat.sh'],
    state_files: [{ path: 'data/list.json', seed_if_absent: [] }],
  };
  const source = {
    home,
    fleet,
    dir,
    workspace: join(home.dir, 'agents', id),
    shelf: join(home.dir, 'state/plugins/fleet/agents', id),
    write: (path, text) => put(join(dir, path), text),
    live: (path) => readFileSync(join(source.workspace, path), 'utf8'),
    declare(more: object) {
      manifest = { ...manifest, ...more };
      source.write('manifest.json', JSON.stringify(manifest, undefined, 2));
    },
    deploy: (...flags) => home.run('deploy', dir, ...flags),
    commit() {
      const git =
        'git init -qb main && git add -A && git -c user.name=A -c user.email=a@example.com commit -qm x';
      execFileSync('sh', ['-c', git], { cwd: fleet, env: home.env });
    },

    /** Expects a deploy to fail and to leave every workspace and record as it was. Returns its stderr. */
    async refused(...flags): Promise<string> {
      const state = () => [
        tree(join(home.dir, 'agents')),
        tree(source.shelf)['record.json'],
        home.read('config.yaml'),
      ];
      const before = state();
      const { code, stdout, stderr } = await home.try('deploy', dir, ...flags);
      expect(code, stdout + stderr).toBe(1);
      expect(state()).toEqual(before);
      return stderr;
    },
  };
  for (const name of ['SOUL', 'IDENTITY', 'TOOLS', 'MEMORY']) source.write(`${name}.md`, `First ${name}\n`);
  source.write('scripts/heartbeat.sh', saying({ status: 'ok' }));
  source.declare(changes);
  return source;
}

export async function deployed(...args: Parameters<typeof sourceFolder>) {
  const source = sourceFolder(...args);
  await source.deploy();
  return source;
}
