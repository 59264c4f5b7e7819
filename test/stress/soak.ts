// npm run soak [-- --turns N]: one gateway under unbroken load. It fails unless what the gateway uses stays flat.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { end, until } from '../bench/processes.ts';
import { CLAW, setUp } from './soak-load.ts';

const STRETCHES = 10;
/** How far the last stretches may be above the early ones. Other work on the machine moves CPU time most. */
const MAX_GROWTH = { heap: 1.25, resident: 1.15, handles: 1.25, cpuPerTurn: 1.5 };
const MAX_ABOVE_IDLE = 1.5;

const { values } = parseArgs({
  options: { turns: { type: 'string', default: '100000' }, rest: { type: 'string', default: '60' } },
});
const stretch = Math.ceil(Number(values.turns) / STRETCHES);
const home = mkdtempSync(join(tmpdir(), 'claw-soak-'));
const load = await setUp(home);
const gateway = fork(CLAW, ['gateway', 'start', '--foreground', '--port', '0'], {
  env: load.env,
  execArgv: ['--import', join(import.meta.dirname, 'probe.js')],
  stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
});
let log = '';
gateway.stderr.on('data', (text) => (log += text));

async function reading() {
  gateway.send('read');
  return (await once(gateway, 'message'))[0];
}

function print(title, { heap, resident, handles, cpuPerTurn }) {
  const cpu = cpuPerTurn ? `${cpuPerTurn.toFixed(1)} ms` : '';
  console.log(`| ${title} | ${heap.toFixed(0)} MiB | ${resident.toFixed(0)} MiB | ${handles} | ${cpu} |`);
}

/** The first stretch warms up, so the next three are held against the last three. */
function faultsIn(idle, stretches, rested) {
  const middle = (rows, key) => rows.map((row) => row[key]).toSorted((a, b) => a - b)[1];
  const grown = Object.entries(MAX_GROWTH).filter(
    ([key, most]) => middle(stretches.slice(-3), key) > middle(stretches.slice(1, 4), key) * most,
  );
  return [
    ...grown.map(([key]) => `Not flat: ${key}.`),
    ...(rested.resident > idle.resident * MAX_ABOVE_IDLE ? ['Memory did not come back down.'] : []),
    ...log.split('\n').filter((line) => /^\S+ (warn|error) /.test(line)),
  ];
}

try {
  await Promise.all([once(gateway, 'message'), until(() => log.includes('Ready'))]);
  const url = /Ready.* at (http\S+)\./.exec(log)[1];
  await load.run(url, 1);
  const idle = await reading();
  console.log('| Turns | Live heap | Resident | File handles | CPU per turn |\n|---|---|---|---|---|');
  print('1', idle);

  const stretches = [];
  while (stretches.length < STRETCHES) {
    await load.run(url, stretch);
    const now = await reading();
    stretches.push({ ...now, cpuPerTurn: (now.cpuMs - (stretches.at(-1) ?? idle).cpuMs) / stretch });
    print((stretches.length * stretch).toLocaleString('en'), stretches.at(-1));
  }
  await sleep(Number(values.rest) * 1000);
  const rested = await reading();
  print(`${values.rest} s later`, rested);
  console.log(`\n${load.summary()}`);

  const faults = faultsIn(idle, stretches, rested);
  for (const fault of faults) console.error(fault);
  process.exitCode = faults.length > 0 ? 1 : 0;
} finally {
  await end(gateway, 'SIGKILL');
  await load.close();
  rmSync(home, { recursive: true });
}
