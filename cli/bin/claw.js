#!/usr/bin/env node
// This file must run on any Node from 20 on. The rest of claw needs 24.4.
const [major, minor] = process.versions.node.split('.').map(Number);
if (process.platform === 'win32') {
  console.error('claw runs on Windows inside WSL2. Run `wsl --install`, then install claw in that Linux.');
  process.exit(1);
} else if (major > 24 || (major === 24 && minor >= 4)) {
  process.getBuiltinModule('node:module').enableCompileCache();
  await import('../dist/main.js');
} else {
  const { relaunch } = await import('./relaunch.js');
  relaunch();
}
