// npm run bench [-- --alone] [--peers DIR] [--runs N, where 0 gives only the bills]
// Measures claw beside OpenClaw and pi, on this Node, against instant fakes, with only loopback reachable.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { isolate } from './isolate.ts';
import { type Figures, measure, MEASURES } from './measures.ts';
import { claw, openClaw, PEERS, pi } from './subjects.ts';

const { values: options } = parseArgs({
  options: {
    alone: { type: 'boolean' },
    peers: { type: 'string', default: join(tmpdir(), 'claw-bench-peers') },
    runs: { type: 'string', default: '5' },
    isolated: { type: 'boolean' },
  },
});

function installPeers() {
  for (const [name, spec] of Object.entries(PEERS)) {
    const dir = join(options.peers, name);
    if (existsSync(join(dir, 'node_modules'))) continue;
    console.error(`Installing ${spec} in ${dir}`);
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, 'package.json'), '{}');
    execFileSync('npm', ['install', spec, '--ignore-scripts', '--no-audit', '--no-fund'], {
      cwd: dir,
      stdio: 'ignore',
    });
  }
}

function table([ours, theirs = {}, small = {}]: Figures[]) {
  const show = (value, unit) =>
    value === undefined ? '' : `${Number(value.toPrecision(3)).toLocaleString('en-US')} ${unit}`.trim();
  const rows = Object.entries(MEASURES).map(([key, { title, unit, target, higherIsBetter }]) => {
    const exact = (value) => (unit === '' ? (value?.toLocaleString('en-US') ?? '') : show(value, unit));
    const ratio = higherIsBetter ? ours[key] / theirs[key] : theirs[key] / ours[key];
    const cells = [
      title,
      exact(ours[key]),
      exact(theirs[key]),
      ratio ? `${ratio.toFixed(1)}x` : '',
      target,
      exact(small[key]),
    ];
    return `| ${cells.join(' | ')} |`;
  });
  return ['| Measure | claw | OpenClaw | Ratio | Target | pi |', '|---|---|---|---|---|---|', ...rows].join(
    '\n',
  );
}

if (!options.isolated) {
  if (!options.alone) installPeers();
  isolate();
}

const scratch = mkdtempSync(join(tmpdir(), 'claw-bench-'));
try {
  const figures: Figures[] = [];
  for (const subject of options.alone ? [claw] : [claw, openClaw(options.peers), pi(options.peers)]) {
    console.error(`Measuring ${subject.name}`);
    figures.push(await measure(subject, join(scratch, subject.name), Number(options.runs)));
  }
  console.log(`${table(figures)}\n\nNode ${process.version}, ${cpus().length} cores of ${cpus()[0].model}.`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
