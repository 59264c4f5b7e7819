import { lstatSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { O_PATH } from '@claw/core/lib/system';
import { type OwnerPrograms, tryRealPath } from './programs.ts';

/** A mount by name would follow the link, so each is mounted on itself through a descriptor. */
const MOUNT_ON_ITSELF = `
const [mount, ...links] = process.argv.slice(1);
for (const link of links) {
  const stdio = [0, 1, 2, fs.openSync(link, ${O_PATH} | fs.constants.O_NOFOLLOW)];
  child_process.execFileSync(mount, ['-nc', '--bind', '/proc/self/fd/3', '/proc/self/fd/3'], { stdio });
}`;
const MOUNT_THEN_RUN = '"${@:2:$1}" || exit 125; exec "${@:$1+2}"';

export function isLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}

/** Every link that is followed on the way to a path, where it really lies. */
export function listLinksOnPath(path: string): string[] {
  if (path === sep) return [];
  const folder = tryRealPath(dirname(path)) ?? dirname(path);
  const entry = join(folder, basename(path));
  const onwards = isLink(entry) ? [entry, ...listLinksOnPath(resolve(folder, readlinkSync(entry)))] : [];
  return [...listLinksOnPath(dirname(path)), ...onwards];
}

/**
 * The words to put before a program, so that it can neither remove nor replace these links. Bubblewrap
 * mounts nothing on a link, so this is done in a namespace inside its own, with rights that are then given up.
 */
export function buildLinkPinningPrefix(links: string[], programs: OwnerPrograms, bash: string): string[] {
  if (links.length === 0) return [];
  const [unshare, mount, setpriv] = ['unshare', 'mount', 'setpriv'].map((name) => {
    const path = programs.find(name);
    if (path) return path;
    throw new Error(`${links[0]} is a link, and protecting it takes ${name}. Install util-linux.`);
  });
  const mounting = [process.execPath, '--no-warnings', '-e', MOUNT_ON_ITSELF, mount!, ...links];
  return [
    [unshare!, '--map-current-user', '--mount', '--keep-caps'],
    [bash, '--norc', '-c', MOUNT_THEN_RUN, 'claw', String(mounting.length), ...mounting],
    [setpriv!, '--ambient-caps=-all', '--inh-caps=-all', '--bounding-set=-all,+setfcap'],
  ].flat();
}
