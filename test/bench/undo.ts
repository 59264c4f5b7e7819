// What undo adds to a turn: the same turns in two gateways, one of which has the plugin disabled.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { columns } from '@claw/core/lib';
import { startOpenAI } from '../fakes/openai.ts';
import { end, residentMiB, timed, until } from './processes.ts';

const CLAW = join(import.meta.dirname, '../../cli/bin/claw.js');

const { values: options } = parseArgs({
  options: { files: { type: 'string', default: '50000' }, runs: { type: 'string', default: '21' } },
});
const [files, runs] = [Number(options.files), Number(options.runs)];
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'claw-bench-')));
const model = await startOpenAI();

/** Each file is different, with 4 KB on average, and ten share a folder. */
function fill(root: string, count: number): void {
  for (let index = 0; index < count; index++) {
    const folder = join(root, `part-${Math.floor(index / 500)}`, `unit-${Math.floor(index / 10) % 50}`);
    if (index % 10 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, `file-${index}.ts`),
      `export const value = ${index};\n`.repeat(1 + (index % 290)),
    );
  }
}

const script = (calls: [string, object][]) => model.script(...calls.map((call) => [call]), 'Done.');

async function measureWith(cpuMs: () => number, work: () => Promise<unknown>) {
  const before = cpuMs();
  return { wall: await timed(work), cpu: cpuMs() - before };
}

/** Of those that have ended, in steps of 10 ms. */
function cpuOfChildrenMs(): number {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ')[1].split(' ');
  return 10 * (Number(fields[13]) + Number(fields[14]));
}

async function startGateway(name: string) {
  const home = join(scratch, name, '.claw');
  const env = { PATH: process.env.PATH, HOME: join(scratch, name) };
  const config = { version: 1, model: 'custom/test', providers: { custom: { baseUrl: model.url } } };
  fill(join(home, 'agents/main/notes'), 200);
  writeFileSync(join(home, 'config.yaml'), JSON.stringify({ ...config, gateway: { port: 0 } }));
  const claw = async (...args: string[]) => {
    const [code] = await once(spawn(process.execPath, [CLAW, ...args], { env, stdio: 'ignore' }), 'exit');
    if (code !== 0) throw new Error(`claw ${args.join(' ')} failed.`);
  };
  if (name === 'without') await claw('plugin', 'disable', 'undo');
  const child = spawn(process.execPath, [CLAW, 'gateway', 'start', '--foreground'], { env, stdio: 'pipe' });
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await until(() => log.includes('Ready') || child.exitCode !== null);
  const url = /Ready.* at (http\S+)\./.exec(log)?.[1];
  if (!url) throw new Error(log);

  const token = execFileSync(process.execPath, [CLAW, 'gateway', 'token'], { env, encoding: 'utf8' }).trim();
  const cpuMs = () => Number(readFileSync(`/proc/${child.pid}/schedstat`, 'utf8').split(' ')[0]) / 1e6;
  const measure = (work: () => Promise<unknown>) => measureWith(cpuMs, work);
  async function turn(...calls: [string, object][]) {
    script(calls);
    const body = JSON.stringify({ model: 'main', messages: [{ role: 'user', content: 'Go on.' }] });
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const answer = await (
      await fetch(`${url}/v1/chat/completions`, { method: 'POST', headers, body })
    ).text();
    if (!answer.includes('Done.')) throw new Error(answer);
  }
  const cacheMiB = () =>
    parseInt(execFileSync('du', ['-sm', join(home, 'state/plugins/undo/cache')], { encoding: 'utf8' }));
  return { child, claw, measure, turn, cacheMiB };
}

const middle = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];
const rows = [['', 'added, wall', 'added, CPU']];
const gateways = [await startGateway('with'), await startGateway('without')];
const [subject] = gateways;
let serial = 0;

async function compare(title: string, count: number, calls: () => [string, object][]) {
  const added = { wall: [], cpu: [] };
  for (let run = 0; run < count; run++) {
    const times = [];
    for (const { measure, turn } of gateways) times.push(await measure(() => turn(...calls())));
    for (const key of ['wall', 'cpu']) added[key].push(times[0][key] - times[1][key]);
  }
  rows.push([title, ...Object.values(added).map((values) => `${middle(values).toFixed(1)} ms`)]);
  console.error(rows.at(-1).join(', '));
}

async function grant(folder: string, verb = 'add') {
  for (const { claw } of gateways) await claw('grant', verb, '--folder', folder);
}

try {
  const write = (): [string, object] => ['write', { path: 'report.txt', content: `Draft ${serial++}` }];
  const command = (cwd?: string): [string, object] => [
    'shell',
    { command: `echo ${serial++} > out.txt`, cwd },
  ];
  for (let run = 0; run < 5; run++) for (const { turn } of gateways) await turn();
  await compare('Only talking', runs, () => []);
  await compare('200 files: the first command', 1, () => [command()]);
  await compare('200 files: a write', runs, () => [write()]);
  await compare('200 files: a command', runs, () => [command()]);
  await compare('200 files: three commands', runs, () => [command(), command(), command()]);

  const videos = join(scratch, 'videos');
  mkdirSync(videos);
  for (let index = 0; index < 20; index++) {
    writeFileSync(join(videos, `${index}.mp4`), String(index));
    truncateSync(join(videos, `${index}.mp4`), 500 * 2 ** 20);
  }
  await grant(videos);
  await compare('10 GB in 20 files: a command', 5, () => [command(videos)]);
  const notes = [`Copies after the 10 GB: ${subject.cacheMiB()} MiB.`];
  await grant(videos, 'revoke');

  const project = join(scratch, 'project');
  fill(project, files);
  await grant(project);
  const memory = residentMiB(subject.child);
  await compare(`${files} files: the first command`, 1, () => [command(project)]);
  await compare(`${files} files: a command`, 5, () => [command(project)]);
  await compare(`${files} files: three commands`, 3, () => [1, 2, 3].map(() => command(project)));
  notes.push(`Copies after the project: ${subject.cacheMiB()} MiB.`);
  notes.push(
    `The gateway's memory: ${memory.toFixed(0)} MiB before it, ${residentMiB(subject.child).toFixed(0)} after.`,
  );

  console.error(notes.join('\n'));
  for (const [title, work] of Object.entries({
    'a turn that deletes them all': () => subject.turn(['shell', { command: 'rm -r part-*', cwd: project }]),
    'undoing that': () => subject.claw('undo', '--yes'),
  })) {
    const { wall, cpu } = await subject.measure(work);
    rows.push([`${files} files: ${title}`, `${wall.toFixed(0)} ms`, `${cpu.toFixed(0)} ms`]);
  }
  notes.push(`After that undo: ${residentMiB(subject.child).toFixed(0)} MiB.`);

  await grant(project, 'revoke');
  for (const gateway of gateways) {
    await end(gateway.child, 'SIGTERM');
    gateway.measure = (work) => measureWith(cpuOfChildrenMs, work);
    gateway.turn = (...calls) => (script(calls), gateway.claw('ask', 'Go on.'));
  }
  await compare('With no gateway, 200 files: a write', runs, () => [write()]);
  await compare('With no gateway, 200 files: a command', runs, () => [command()]);
  console.log([columns(rows), ...notes].join('\n'));
  console.log(
    `${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}, Node ${process.version}`,
  );
} finally {
  for (const { child } of gateways) await end(child, 'SIGTERM');
  await model.close();
  rmSync(scratch, { recursive: true, force: true });
}
