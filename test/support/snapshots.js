// Loaded ahead of claw. Before each change that the fleet plugin makes to a file, it copies $HOME into $SNAPSHOTS.
// Each copy is what SIGKILL would have left at that step, and a list beside it has the immutable files.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { spawnSync } = childProcess;
const SAVE = 'cp -a "$HOME" "$0"; lsattr -R "$HOME"/* 2>/dev/null | sed -n "s/^....i[^ ]* //p" > "$0.locked"';
let count = 0;

function watch(module, name, changes = () => true) {
  const real = module[name];
  module[name] = (...args) => {
    const caller = new Error().stack.split('\n')[2];
    if ((caller.includes('/plugins/fleet/') || String(args[1]).endsWith('config.yaml')) && changes(...args))
      spawnSync('sh', ['-c', SAVE, `${process.env.SNAPSHOTS}/${count++}`]);
    return real(...args);
  };
}

for (const name of ['writeFileSync', 'renameSync', 'symlinkSync', 'rmdirSync']) watch(fs, name);
watch(fs, 'mkdirSync', (path) => !fs.existsSync(path));
watch(fs, 'rmSync', (path) => fs.lstatSync(path, { throwIfNoEntry: false }));
watch(childProcess, 'spawnSync');
syncBuiltinESMExports();
