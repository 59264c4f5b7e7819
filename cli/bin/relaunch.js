import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';

/** Runs this command again on the Node that was installed with claw, and ends the way that it ends. */
export function relaunch() {
  const child = spawn(pinnedNode(), process.argv.slice(1), { stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
  child.on('exit', (code, signal) => {
    if (!signal) process.exit(code);
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

function pinnedNode() {
  const target = `${process.platform}-${process.arch}`;
  const name = target === 'darwin-arm64' ? `node-bin-${target}` : `node-${target}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/bin/node`);
  } catch {
    console.error(`claw needs Node 24.4 or newer. This is ${process.version}, and ${name} is not installed.`);
    process.exit(1);
  }
}
