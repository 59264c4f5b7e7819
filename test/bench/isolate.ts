import { spawnSync } from 'node:child_process';

/** Runs this script again, with `--isolated`, in a network namespace that has nothing but loopback. */
export function isolate(): never {
  const again = [process.execPath, ...process.argv.slice(1), '--isolated'];
  const words = ['-rn', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...again];
  const { status, error } = spawnSync('unshare', words, { stdio: 'inherit' });
  if (error) console.error('The benchmark needs Linux, with `unshare` and `ip`.');
  process.exit(status ?? 1);
}
