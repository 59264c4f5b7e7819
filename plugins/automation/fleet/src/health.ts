// Whether each deployed agent is well, by its probe, its jobs' latest runs and its source. No model takes part.
import { join } from 'node:path';
import { localTime, messageOf, readText, replaceFile } from '@claw/core/lib';
import type { RunStatus, ScriptResult } from '@claw/jobs';
import pLimit from 'p-limit';
import { getDeployed, listDeployed, runProbe, toScript } from './agents.ts';
import type { HomeCtx } from './context.ts';
import type { Installation } from './installation.ts';
import { JOB_SOURCE } from './jobs.ts';
import { describeOrphan } from './orphans.ts';

const MAX_PROBES_AT_ONCE = 4;

interface Verdict {
  /** `unknown` when it has no probe. */
  status: ScriptResult['status'] | 'unknown';
  alert: string;
}

interface AgentHealth extends Verdict {
  agent: string;
}

/** It keeps the script contract. The check itself has worked, so it is at worst degraded. */
export interface HealthReport {
  status: 'ok' | 'degraded';
  alert?: string;
  agents: AgentHealth[];
}

interface HealthRequest {
  /** The default is every deployed agent. */
  agents?: string[];
  /** Leaves out of the alert what the last such check today had in it. */
  onceADay?: boolean;
  signal: AbortSignal;
  onProbe?: (agent: string) => void;
}

const WORST_FIRST: Verdict['status'][] = ['error', 'degraded', 'unknown', 'ok'];
const FAILED: RunStatus[] = ['failed', 'interrupted'];
const NO_VERDICT: RunStatus[] = ['pending', 'running', 'missed'];

export async function checkHealth(ctx: HomeCtx, request: HealthRequest): Promise<HealthReport> {
  const chosen = request.agents?.length
    ? request.agents.map((id) => getDeployed(ctx, id))
    : listDeployed(ctx);
  const agents = await pLimit(MAX_PROBES_AT_ONCE).map(chosen, (each) => checkAgent(ctx, each, request));
  const unwell = agents.filter(({ status }) => status === 'error' || status === 'degraded');
  const news = request.onceADay ? keepUntold(ctx, unwell) : unwell;
  const alert = news.map((each) => `${each.agent}: ${each.alert}`).join('\n\n') || undefined;
  return { status: alert ? 'degraded' : 'ok', alert, agents };
}

async function checkAgent(
  ctx: HomeCtx,
  installation: Installation,
  request: HealthRequest,
): Promise<AgentHealth> {
  const verdicts = [await probe(ctx, installation, request), ...judgeJobs(ctx, installation.id)];
  const orphan = describeOrphan(installation);
  if (orphan) verdicts.push({ status: 'degraded', alert: orphan.problem });

  verdicts.sort((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status));
  const alert = verdicts.flatMap((verdict) => verdict.alert || []).join('\n');
  return { agent: installation.id, status: verdicts[0]!.status, alert: ctx.use('host').redact(alert) };
}

async function probe(ctx: HomeCtx, installation: Installation, request: HealthRequest): Promise<Verdict> {
  const record = installation.record()!;
  if (!record.deployment.probe)
    return { status: 'unknown', alert: 'Its manifest lists no scripts/heartbeat.' };
  request.onProbe?.(installation.id);
  try {
    const script = toScript(record.deployment.probe, installation.codeDir(record));
    return await runProbe(ctx, installation.id, script, request.signal);
  } catch (error) {
    return { status: 'error', alert: messageOf(error) };
  }
}

/** A job counts as failing until a run of it succeeds, or it is paused. */
function judgeJobs(ctx: HomeCtx, agent: string): Verdict[] {
  const jobs = ctx.use('jobs');
  const active = jobs.list().filter((job) => job.source === JOB_SOURCE && job.agent === agent && !job.paused);
  return active.flatMap(({ id }): Verdict[] => {
    const latest = jobs.runs(id).find(({ status }) => !NO_VERDICT.includes(status));
    if (!latest || !FAILED.includes(latest.status)) return [];
    return [{ status: 'error', alert: `The last run of the job ${id} failed: ${latest.detail}` }];
  });
}

function keepUntold(ctx: HomeCtx, unwell: AgentHealth[]): AgentHealth[] {
  const file = join(ctx.dataDir('cache'), 'told.v1');
  const { day } = localTime(ctx.config.timeZone);
  const toLine = ({ agent, status }: AgentHealth): string => `${day} ${agent} ${status}`;
  const told = new Set(readText(file)?.split('\n'));
  replaceFile(file, unwell.map(toLine).join('\n'));
  return unwell.filter((each) => !told.has(toLine(each)));
}
