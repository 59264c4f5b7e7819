import {
  existsSync,
  mkdirSync,
  mkdtempDisposableSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import type { Context, OperationHandlers, TurnInfo } from '@claw/core';
import { DAY_MS, interpreterFor, isInside, oneLine, plural } from '@claw/core/lib';
import { parseDuration } from '@claw/core/lib/schedule';
import type { Script, ScriptResult } from '@claw/jobs';
import { findScripts, type FoundScript, readAgentManifest } from './find-scripts.ts';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

export interface ScriptReport extends Pick<ScriptResult, 'status' | 'alert'> {
  script: string;
  /** One that reports an error keeps the contract too: it has no credentials here. */
  conforms: boolean;
}

export default function operations(ctx: Ctx): OperationHandlers<typeof manifest> {
  return {
    'script check': {
      async run({ path: paths, timeout }, { cwd, signal, warn }) {
        const timeoutMs = parseDuration(timeout);
        if (timeoutMs > DAY_MS) throw new Error('--timeout is at most 1d.');
        const reports: ScriptReport[] = [];
        for (const found of paths.flatMap((given) => findScripts(resolve(cwd, given)))) {
          const name = relative(cwd, found.file);
          const slow = setTimeout(() => warn(`Waiting for ${name}…`), 1000);
          const rehearsal = rehearse(ctx, found, { name, timeoutSeconds: timeoutMs / 1000 }, signal);
          const { status, alert, breach } = await rehearsal.finally(() => clearTimeout(slow));
          reports.push({ script: name, conforms: !breach, status, alert });
        }
        return reports;
      },
      show: (reports) => [...reports.map(describeReport), summarise(reports)].join('\n'),
      exitCode: (reports) => (reports.every(({ conforms }) => conforms) ? 0 : 1),
    },
  };
}

function describeReport({ script, conforms, status, alert }: ScriptReport): string {
  if (!conforms) return `✗ ${alert.replaceAll('\n', '\n  ')}`;
  if (status === 'error') return `! ${oneLine(alert.split('\n')[0]!, 300)}`;
  return `✓ ${script}: ${status}${alert && ` (${oneLine(alert, 160)})`}`;
}

function summarise(reports: ScriptReport[]): string {
  const broken = reports.filter(({ conforms }) => !conforms).length;
  const stopped = reports.filter(({ conforms, status }) => conforms && status === 'error').length;
  const summary = `Checked ${plural(reports.length, 'script')}: ${broken || 'none'} broke the contract.`;
  return stopped > 0
    ? `${summary} ${stopped} reported an error, so the work after that was not checked.`
    : summary;
}

async function rehearse(
  ctx: Ctx,
  { file, cwd, agentDir }: FoundScript,
  given: Pick<Script, 'name' | 'timeoutSeconds'>,
  signal: AbortSignal,
): Promise<ScriptResult> {
  if (!existsSync(file))
    return { status: 'error', alert: `\`${given.name}\` is listed, and missing.`, breach: true };
  using temp = mkdtempDisposableSync(join(realpathSync(tmpdir()), 'claw-check-'));
  const workspace = join(temp.path, '.claw/agents/main');
  mkdirSync(workspace, { recursive: true });
  if (agentDir) seedWorkspace(agentDir, workspace);

  const script = {
    ...given,
    argv: [...interpreterFor(file), file],
    cwd,
    owners: true,
    rehearsal: { workspace },
  };
  // One that the agent could have changed runs in the sandbox, which has a home of its own.
  const isSandboxed = !!(await ctx.use('policy').writableFolders()).namedBy(script);
  const env = { PYTHONDONTWRITEBYTECODE: '1', ...(!isSandboxed && emptyHomeVariables(temp.path)) };
  const conversation = ctx.use('chat').conversation({ agent: 'main' });
  const turn: TurnInfo = {
    id: `check:${crypto.randomUUID()}`,
    conversation,
    origin: 'automatic',
    inputs: [],
    signal,
  };
  // The empty home must outlast the run.
  return await ctx.use('jobs').runScript(turn, { ...script, env });
}

/** Gives the workspace the files that a first deploy would. */
function seedWorkspace(agentDir: string, workspace: string): void {
  function write(path: string, content: string | Buffer): void {
    const file = join(workspace, path);
    if (!isInside(workspace, file))
      throw new Error(`The manifest in ${agentDir} names ${path}, which is outside it.`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }

  const { config_files: configs, state_files: states } = readAgentManifest(agentDir);
  for (const { src } of Array.isArray(configs) ? configs : []) {
    const file = join(agentDir, String(src));
    // An agent may have written the folder, so a link that leads out of it is not followed.
    if (existsSync(file) && isInside(agentDir, realpathSync(file))) write(String(src), readFileSync(file));
  }
  for (const { path, seed_if_absent: seed } of Array.isArray(states) ? states : []) {
    if (seed !== undefined && seed !== null)
      write(String(path), typeof seed === 'string' ? seed : JSON.stringify(seed));
  }
}

function emptyHomeVariables(home: string): Record<string, string> {
  return {
    HOME: home,
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_DATA_HOME: join(home, '.local/share'),
    CLAW_HOME: join(home, '.claw'),
    CLAW_CONFIG: '',
  };
}
