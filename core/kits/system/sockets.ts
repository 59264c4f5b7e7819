import { once } from 'node:events';
import { chmodSync, lstatSync, mkdirSync, rmSync, statSync } from 'node:fs';
import type { Server } from 'node:net';
import { join } from 'node:path';

/** macOS allows 104 bytes, and Linux 108. */
const MAX_PATH_BYTES = 100;

/** The path of a Unix socket in a private folder, or of one that stands for it when that would be too long. */
export function socketIn(folder: string, name: string): string {
  const usual = join(folder, `${name}.sock`);
  if (Buffer.byteLength(usual) <= MAX_PATH_BYTES) return usual;

  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const dir = `/tmp/claw-${process.getuid!()}`;
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const { uid, mode } = lstatSync(dir);
  if (uid !== process.getuid!() || mode & 0o077)
    throw new Error(`${dir} must be a folder that only you can open.`);
  const { dev, ino } = statSync(folder, { bigint: true });
  return join(dir, `${dev}-${ino}-${name}.sock`);
}

/** Listens for this user alone. It removes the socket that a dead process left, so hold a lock first. */
export async function listenPrivately(server: Server, path: string): Promise<void> {
  rmSync(path, { force: true });
  await once(server.listen(path), 'listening');
  chmodSync(path, 0o600);
}
