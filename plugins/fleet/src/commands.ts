import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { CliRun, DeployedAgent, ScriptResult } from '@claw/core';
import { columns, listing, messageOf, oneLine } from '@claw/core/lib';
import { deployedAgent } from './agents.ts';
import { connectBot } from './bot.ts';
import { CRON_SYNC, crontabOf } from './deploy.ts';
import { recover } from './install.ts';
import { unlock } from './locks.ts';
import { linkScripts } from './settle.ts';
import { alone, type Ctx, type Shelf, shelves } from './shelf.ts';

type Run = CliRun<{ json?: boolean }>;

interface Health {
  agent: string;
  /** `unknown` when it has no probe. */
  status: ScriptResult['status'] | 'unknown';
  alert: string;
}

const NONE = 'No agent is deployed. `claw agent new NAME --source DIR` makes one to deploy.';
const PROBES_AT_ONCE = 4;

export function list(ctx: Ctx, { options: { json }, print }: Run): void {
  const agents = deployed(ctx).map((shelf) => {
    const { stamp, commit } = shelf.record()!;
    return { ...deployedAgent(shelf)!, commit, deployedAt: stamp.replace(/(T\d+)-(\d+)-/, '$1:$2:') };
  });
  const row = ({
    id,
    displayName,
    deployedAt,
    commit,
    jobs,
    channel,
    source,
  }: (typeof agents)[number]): string[] => [
    id,
    displayName,
    `${deployedAt.slice(0, 16).replace('T', ' ')} UTC`,
    String(jobs.length),
    channel ?? '-',
    commit ? `${source} (${commit})` : source,
  ];
  print(
    listing(agents, {
      json,
      row,
      header: ['AGENT', 'NAME', 'DEPLOYED', 'JOBS', 'BOT', 'SOURCE'],
      empty: NONE,
    }),
  );
}

export async function health(ctx: Ctx, run: Run): Promise<number> {
  const chosen = run.args.length > 0 ? run.args.map((id) => named(ctx, id)) : deployed(ctx);
  const queue = chosen.map((shelf) => deployedAgent(shelf)!).entries();
  const agents: Health[] = [];
  const work = async (): Promise<void> => {
    for (const [index, agent] of queue) agents[index] = await probe(run, agent);
  };
  await Promise.all(Array.from({ length: PROBES_AT_ONCE }, work));

  const unwell = agents.filter(({ status }) => status === 'error' || status === 'degraded');
  const alert = unwell.map((each) => `${each.agent}: ${each.alert}`).join('\n\n') || undefined;
  const rows = agents.map((each) => [each.agent, each.status, oneLine(each.alert, 300)]);
  // The probe itself worked, so as a script it is at worst degraded.
  const result = JSON.stringify({ status: alert ? 'degraded' : 'ok', alert, agents });
  run.print(ctx.use('host').redact(run.options.json ? result : columns(rows) || NONE));
  return alert && !run.options.json ? 1 : 0;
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

export function remove(ctx: Ctx, run: Run): Promise<void> {
  return alone(ctx, async () => {
    for (const each of shelves(ctx)) await recover(ctx, run, each);
    const shelf = named(ctx, run.args[0]!);
    const { workspace, immutable, bot, jobs } = shelf.record()!.deployment;
    await run.confirm(`This removes the deployed scripts, jobs, bot and locks of ${shelf.id}.`);

    // The record goes last, so that a removal that is cut off can be run again.
    await run.call('fleet.jobs', { agent: shelf.id, jobs: [] });
    connectBot(ctx, shelf.id, undefined, bot);
    for (const path of immutable) unlock(join(workspace, path));
    linkScripts(workspace, undefined);
    shelf.saveRecord(undefined);
    rmSync(shelf.releases, { recursive: true, force: true });

    const entry = ctx.use('host').agentDir(shelf.id);
    run.print(
      `${shelf.id} is no longer deployed. It stays an ordinary agent, with its memory, until you delete ${entry}.`,
    );
    if (crontabOf(jobs)) run.print(CRON_SYNC);
  });
}

function deployed(ctx: Ctx): Shelf[] {
  return shelves(ctx).filter((shelf) => shelf.record());
}

function named(ctx: Ctx, id: string): Shelf {
  const shelf = deployed(ctx).find((each) => each.id === id);
  if (!shelf) throw new Error(`There is no deployed agent "${id}". See \`claw fleet list\`.`);
  return shelf;
}
