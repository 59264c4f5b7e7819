// npm run bench:commands [-- --cpu] [--scales 1,10] [--keep DIR] [--only PARTS]
// Times what people run, on a home with a year of use and on one ten times as large, with only loopback reachable.
// `--cpu` counts CPU time, for a busy machine. `--keep` leaves the homes in DIR, to profile them or to use them again.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startOpenAI } from '../fakes/openai.ts';
import { isolate } from './isolate.ts';
import { median } from './processes.ts';
import { automate, backUp, install, lookAround, moveIn, serve, type Time } from './tasks.ts';
import { Year } from './year.ts';

const PARTS = { lookAround, install, automate, serve, backUp };
const RUNS = 3;
/** Work that takes longer is not repeated. */
const LONG_MS = 3000;

const { values: options } = parseArgs({
  options: {
    cpu: { type: 'boolean' },
    scales: { type: 'string', default: '1,10' },
    keep: { type: 'string' },
    only: { type: 'string', default: Object.keys(PARTS).join() },
    isolated: { type: 'boolean' },
  },
});

/** Of the commands that have ended, and of the gateway and its children that have. */
function cpuMs({ gateway }: Year): number {
  const ticks = (pid, from) =>
    readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(from, 15).map(Number);
  const running = gateway?.exitCode === null && !gateway.signalCode;
  return 10 * [...ticks('self', 13), ...(running ? ticks(gateway.pid, 11) : [])].reduce((a, b) => a + b);
}

const show = (ms: number) =>
  ms < 1000 ? `${Number(ms.toPrecision(2))} ms` : `${Number((ms / 1000).toPrecision(2))} s`;

function timer(home: Year, rows: Map<string, string[]>): Time {
  const now = () => (options.cpu ? cpuMs(home) : performance.now());
  return async (title, work, { prepare, once } = {}) => {
    const sample = async () => {
      await prepare?.();
      const start = now();
      await work();
      return now() - start;
    };
    const first = await sample();
    const ms = once || first > LONG_MS ? first : await median(RUNS, sample);
    console.error(`${home.scale}x ${title}: ${show(ms)}, at first ${show(first)}`);
    rows.set(title, [...(rows.get(title) ?? []), show(ms)]);
  };
}

if (!options.isolated) isolate();

const scratch = options.keep ?? mkdtempSync(join(tmpdir(), 'claw-bench-'));
const scales = options.scales.split(',').map(Number);
const rows = new Map<string, string[]>();
const model = await startOpenAI();
try {
  for (const scale of scales) {
    const home = new Year(join(scratch, `${scale}x`), scale, model);
    const time = timer(home, rows);
    if (existsSync(home.dir)) await home.run('config', 'set', 'providers.custom-mock.baseUrl', model.url);
    else await moveIn(home, time);
    for (const part of options.only.split(',')) await PARTS[part](home, time);
  }
} finally {
  await model.close();
  if (!options.keep) rmSync(scratch, { recursive: true, force: true });
}

const line = (cells: string[]) => `| ${cells.join(' | ')} |`;
const header = ['What', ...scales.map((scale) => (scale === 1 ? 'A year' : `${scale} times that`))];
const lines = [header, header.map(() => '---'), ...Array.from(rows, (row) => row.flat())].map(line);
console.log(`${lines.join('\n')}\n\nNode ${process.version}, ${cpus().length} cores of ${cpus()[0].model}.`);
