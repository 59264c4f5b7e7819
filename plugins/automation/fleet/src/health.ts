// Asks each deployed agent's probe whether it is well. No model takes part.
import { join } from 'node:path';
import type { DeployedAgent } from './contract.ts';
import type { CliRun, HostJob, ScriptResult } from '@claw/core';
import { columns, localTime, messageOf, oneLine, readText, replaceFile } from '@claw/core/lib';
import { need } from '@claw/core/lib/system';
import pLimit from 'p-limit';
import { toDeployedAgent, listDeployed, NONE_DEPLOYED, getDeployed } from './agents.ts';
import type { Ctx } from './installation.ts';

type Run = CliRun<{ json?: boolean; onceADay?: boolean }>;

interface Health {
  agent: string;
  /** `unknown` when it has no probe. */
  status: ScriptResult['status'] | 'unknown';
  alert: string;
}

const AT_ONCE = 4;
const JOB = 'fleet-health';
/** Each probe has a limit of its own. */
const JOB_SECONDS = 3600;

export async function health(ctx: Ctx, run: Run): Promise<number> {
  const { json, onceADay } = run.options;
  const chosen = run.args.length > 0 ? run.args.map((id) => getDeployed(ctx, id)) : listDeployed(ctx);
  const agents = await pLimit(AT_ONCE).map(chosen, (installation) =>
    probe(run, toDeployedAgent(installation)!),
  );

  const unwell = agents.filter(({ status }) => status === 'error' || status === 'degraded');
  const news = onceADay ? untold(ctx, unwell) : unwell;
  const alert = news.map((each) => `${each.agent}: ${each.alert}`).join('\n\n') || undefined;
  const table = columns(agents.map((each) => [each.agent, each.status, oneLine(each.alert, 300)]));
  // This command itself has worked, so as a script it is at worst degraded.
  const result = JSON.stringify({ status: alert ? 'degraded' : 'ok', alert, agents });
  run.print(ctx.use('host').redact(json ? result : table || NONE_DEPLOYED));
  return alert && !json ? 1 : 0;
}

export async function healthJob(ctx: Ctx, cron: string): Promise<HostJob> {
  const [errands, chat] = await Promise.all([need(ctx, 'errands'), need(ctx, 'chat')]);
  const agent = 'main';
  const argv = ['claw', 'fleet', 'health', '--json', '--once-a-day'];
  const input: HostJob['input'] = () =>
    errands.input({
      name: JOB,
      kind: 'script',
      text: JOB,
      conversation: chat.conversation({ agent }).id,
      to: errands.ownerAddress(agent),
      script: { argv, cwd: '/', owners: true, timeoutSeconds: JOB_SECONDS },
    });
  return { agent, name: JOB, cron, timeZone: localTime(ctx.config.timeZone).zone, input };
}

async function probe(run: Run, { id: agent, probe: script }: DeployedAgent): Promise<Health> {
  if (!script) return { agent, status: 'unknown', alert: 'Its manifest lists no scripts/heartbeat.' };
  if (!run.options.json) run.warn(`Probing ${agent}…`);
  try {
    const { status, alert } = await run.call<ScriptResult>('fleet.probe', { agent, script });
    return { agent, status, alert };
  } catch (error) {
    return { agent, status: 'error', alert: messageOf(error) };
  }
}

/** Those that were not in this state at the last run today. */
function untold(ctx: Ctx, unwell: Health[]): Health[] {
  const file = join(ctx.dataDir('cache'), 'told.v1');
  const { day } = localTime(ctx.config.timeZone);
  const lineOf = ({ agent, status }: Health): string => `${day} ${agent} ${status}`;
  const told = new Set(readText(file)?.split('\n'));
  replaceFile(file, unwell.map(lineOf).join('\n'));
  return unwell.filter((each) => !told.has(lineOf(each)));
}
