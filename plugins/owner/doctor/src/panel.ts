import type { Context, PanelBlock, PanelRow } from '@claw/core';
import { runChecks } from './checks.ts';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

export async function panel(ctx: Ctx): Promise<PanelBlock[]> {
  const figures = [
    { label: 'Version', value: ctx.use('host').version },
    { label: 'Running for', value: describeSpan(process.uptime()) },
    { label: 'Memory', value: `${Math.round(process.memoryUsage.rss() / 2 ** 20)} MiB` },
  ];
  const findings = (await runChecks(ctx)).map(({ problem, fix }) => ({ title: problem, text: fix }));
  return [
    { type: 'figures', figures },
    {
      type: 'list',
      title: 'Channels',
      rows: await channels(ctx),
      empty: 'No chat app is connected. `claw channel add` connects one.',
    },
    { type: 'list', title: 'Checks', rows: findings, empty: 'Every check passes.' },
  ];
}

async function channels(ctx: Ctx): Promise<PanelRow[]> {
  const all = (await ctx.find('chat'))?.health() ?? [];
  return all.map(({ name, state, lastReceiveAt, problem }) => ({
    title: name,
    text: problem,
    at: lastReceiveAt ? Date.parse(lastReceiveAt) : undefined,
    facts: [lastReceiveAt ? 'last completed receive' : 'no completed receive'],
    badge: { text: state, tone: problem ? 'bad' : state === 'receiving' ? 'good' : 'warn' },
  }));
}

function describeSpan(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 120) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} hours` : `${Math.floor(minutes / (24 * 60))} days`;
}
