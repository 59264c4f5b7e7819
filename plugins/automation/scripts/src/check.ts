import {
  existsSync,
  globSync,
  mkdirSync,
  mkdtempDisposableSync,
  readdirSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import type { CliRun, Context, ScriptResult } from '@claw/core';
import { interpreterFor, messageOf, oneLine, plural, readUtf8 } from '@claw/core/lib';
import { need } from '@claw/core/lib/system';
import { parseJson } from '@claw/core/lib/json';
import { parseDuration } from '@claw/core/lib/schedule';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

const MAX_SECONDS = 86_400;
/** Libraries and tests, by their usual names. */
const NOT_A_SCRIPT = /^([._]|test_|conftest\.py$)|[._-](test|spec|d)\.\w+$/;

interface Found {
  file: string;
  /** The folder that it runs in. */
  cwd: string;
}

/** `claw script check`. A script that reports an error keeps the contract: it has no credentials here. */
export async function check(
  ctx: Ctx,
  { args, options, cwd, print, warn }: CliRun<{ timeout: string; json?: boolean }>,
): Promise<number> {
  const timeoutSeconds = parseDuration(options.timeout) / 1000;
  if (timeoutSeconds > MAX_SECONDS) throw new Error('--timeout is at most 1d.');
  const reports = [];
  for (const found of args.flatMap((given) => scriptsAt(resolve(cwd, given)))) {
    const script = relative(cwd, found.file);
    const slow = setTimeout(() => warn(`Waiting for ${script}…`), 1000);
    const result = await attempt(ctx, script, found, timeoutSeconds).finally(() => clearTimeout(slow));
    const { status, alert, breach = false } = result;
    reports.push({ script, conforms: !breach, status, alert });
    if (!options.json) print(describe(script, result));
  }

  const broken = reports.filter(({ conforms }) => !conforms).length;
  const summary = `Checked ${plural(reports.length, 'script')}: ${broken || 'none'} broke the contract.`;
  print(options.json ? JSON.stringify(reports, undefined, 2) : summary);
  return broken > 0 ? 1 : 0;
}

function describe(script: string, { status, alert, output, breach }: ScriptResult): string {
  if (breach) return `✗ ${alert.replaceAll('\n', '\n  ')}`;
  const said = output?.alert ?? output?.message ?? output?.error;
  return `✓ ${script}: ${status}${typeof said === 'string' ? ` (${oneLine(said, 160)})` : ''}`;
}

async function attempt(
  ctx: Ctx,
  name: string,
  { file, cwd }: Found,
  timeoutSeconds: number,
): Promise<ScriptResult> {
  if (!existsSync(file))
    return { status: 'error', alert: `\`${name}\` is listed, and missing.`, breach: true };
  const [errands, chat] = await Promise.all([need(ctx, 'errands'), need(ctx, 'chat')]);
  const script = { argv: [...interpreterFor(file), file], name, cwd, timeoutSeconds, owners: true };

  using temp = mkdtempDisposableSync(join(tmpdir(), 'claw-check-'));
  const workspace = join(temp.path, '.claw/agents/main');
  mkdirSync(workspace, { recursive: true });
  // One that the agent could have changed runs in the sandbox, which has a home and a /tmp of its own.
  const place = errands.exposure(script) ? { CLAW_WORKSPACE: '/tmp' } : emptyHome(temp.path, workspace);
  const conversation = chat.conversation({ agent: 'main' });
  // The empty home must outlast the run.
  return await errands.runScript(
    { id: `check:${crypto.randomUUID()}`, conversation, origin: 'automatic', inputs: [], signal: ctx.signal },
    { ...script, env: { ...place, PYTHONDONTWRITEBYTECODE: '1' } },
  );
}

function emptyHome(home: string, workspace: string): Record<string, string> {
  return {
    HOME: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_DATA_HOME: join(home, '.local/share'),
    CLAW_HOME: join(home, '.claw'),
    CLAW_WORKSPACE: workspace,
    CLAW_CONFIG: '',
    CLAW_RUN_TOKEN: '',
  };
}

/** A file itself. Of a folder, what its manifest or its agents' list, or the programs in its scripts/ or in it. */
function scriptsAt(given: string): Found[] {
  if (!existsSync(given)) throw new Error(`There is no ${given}.`);
  const cwd = realpathSync(given);
  if (statSync(cwd).isFile()) return [{ file: cwd, cwd: dirname(cwd) }];

  const agents = existsSync(join(cwd, 'manifest.json'))
    ? []
    : globSync('*/manifest.json', { cwd }).toSorted();
  const fleet = agents.map((file) => join(cwd, dirname(file))).filter(listedIn);
  if (fleet.length > 0) return fleet.flatMap(scriptsAt);

  const folder = existsSync(join(cwd, 'scripts')) ? join(cwd, 'scripts') : cwd;
  const files =
    listedIn(cwd) ??
    readdirSync(folder).flatMap((name) => (NOT_A_SCRIPT.test(name) ? [] : join(folder, name)));
  const scripts = files.filter((file) => !existsSync(file) || isRunnable(file));
  if (scripts.length === 0)
    throw new Error(`There is no script in ${folder}. \`claw script new\` makes one.`);
  return scripts.map((file) => ({ file, cwd }));
}

function listedIn(folder: string): string[] | undefined {
  const file = join(folder, 'manifest.json');
  try {
    const { scripts } = parseJson<{ scripts?: string[] }>(readUtf8(file) ?? '{}');
    return Array.isArray(scripts) ? scripts.map((path) => resolve(folder, path)) : undefined;
  } catch (error) {
    throw new Error(`${file} cannot be read: ${messageOf(error)}`, { cause: error });
  }
}

function isRunnable(file: string): boolean {
  const stats = statSync(file);
  return stats.isFile() && (interpreterFor(file).length > 0 || (stats.mode & 0o100) !== 0);
}
