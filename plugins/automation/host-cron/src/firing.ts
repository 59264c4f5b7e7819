import { setTimeout as sleep } from 'node:timers/promises';
import type { Delivery, HostJob, Inbox, Receipt } from '@claw/core';
import { backoffMs, kindOf, localTime } from '@claw/core/lib';
import { need } from '@claw/core/lib/system';
import { nextRun, SET_BACK_MS } from '@claw/core/lib/schedule';
import { type Ctx, jobNamed, titleOf } from './jobs.ts';
import { HOUR, lastDue } from './timing.ts';

/** The messages of so many of a job's runs are tried again, if they are still waiting. */
const RUNS_RETRIED = 10;
const FAILURES_TOLD = 3;
/** With no gateway, nothing else would try a daily job's message again before it expires. */
const MAX_STAY_MS = HOUR;

export interface Firing extends Pick<HostJob, 'agent' | 'name'> {
  /** When the command began. A call that is repeated in another process names the same run by it. */
  at: number;
  when: 'now' | 'once' | 'if-due';
}

export interface Fired extends Pick<Receipt, 'reply'> {
  status: Receipt['status'] | 'not due' | 'skipped';
  /** This run's messages. */
  deliveries: Delivery[];
}

/** A job that fails every minute must not flood the chat, so after a few failures only a day's first is told. */
function keepsFailing(inbox: Inbox, { timeZone }: HostJob, conversation: string): boolean {
  const latest = inbox.receipts({ conversation, limit: FAILURES_TOLD });
  if (latest.filter(({ status }) => status === 'failed' || status === 'interrupted').length < FAILURES_TOLD)
    return false;
  return localTime(timeZone, latest[0]!.acceptedAt).day === localTime(timeZone).day;
}

/**
 * Names a run by its due time, so that a line which fires twice runs once. A run that had the name before the
 * machine's clock went back does not count, unless it is the job's latest.
 */
function runId(inbox: Inbox, { agent, name }: HostJob, dueAt: number): string {
  const id = `cron:${agent}:${name}:${new Date(dueAt).toJSON()}`;
  const again = `${id}:again`;
  const namesake = inbox.receipt(id);
  if (!namesake) return id;
  const [latest] = inbox.receipts({ conversation: namesake.input.conversation, limit: 1 });
  const { input, acceptedAt } = latest!;
  const wentBack = acceptedAt < namesake.acceptedAt || acceptedAt > Date.now() + SET_BACK_MS;
  return inbox.receipt(again) || (wentBack && input.id !== id) ? again : id;
}

/** The inbox deduplicates runs by id, records them, and reports one that a crash cut off. */
export function addFiring(ctx: Ctx): void {
  /** The id of each job's run that is under way. The home has one holder, so this is the lock. */
  const running = new Map<string, string>();
  let draining = false;
  ctx.on('draining', () => void (draining = true));

  async function run(job: HostJob, id: string, dueAt: number): Promise<Receipt | undefined> {
    const [inbox, errands] = await Promise.all([need(ctx, 'inbox'), need(ctx, 'errands')]);
    const title = titleOf(job);
    if ((running.get(title) ?? id) !== id) {
      ctx.log.warn(`A run of ${title} was skipped, since the last one has not ended.`);
      return undefined;
    }
    running.set(title, id);
    try {
      const input = job.input(dueAt);
      const quiet = input.quiet || keepsFailing(inbox, job, input.conversation);
      inbox.accept({ purpose: `the job "${job.name}"`, ...input, id, quiet });
      while (inbox.receipt(id)!.reply === undefined) await errands.ended(id);
      return inbox.receipt(id);
    } finally {
      running.delete(title);
    }
  }

  async function deliver(job: HostJob, receipt?: Receipt): Promise<Delivery[]> {
    const [inbox, errands] = await Promise.all([need(ctx, 'inbox'), need(ctx, 'errands')]);
    const { conversation } = job.input(Date.now());
    const recent = inbox.receipts({ conversation, limit: RUNS_RETRIED }).flatMap(({ turn }) => turn ?? []);
    const all = await errands.deliver(...recent);
    // The caller is cut off, and calls again in whichever process holds the home next.
    if (draining && all.some(({ status }) => status === 'pending')) await new Promise(() => undefined);
    const own = receipt?.turn ? (await need(ctx, 'outbox')).deliveries(receipt.turn) : [];
    return all.filter(({ id }) => own.some((each) => each.id === id));
  }

  /** Stays through an outage of the platform, until the job's next firing can take over. */
  async function deliverPatiently(job: HostJob, receipt: Receipt, at: number): Promise<Delivery[]> {
    const deadline = Math.min(at + MAX_STAY_MS, nextRun(job, at) ?? Infinity);
    const mayYetGo = ({ status, to }: Delivery): boolean =>
      status === 'pending' && !!kindOf(to.channel, ctx.list('channels'))?.declaration.sendsAlone;
    for (let failures = 1; ; failures++) {
      const deliveries = await deliver(job, receipt);
      if (ctx.use('host').role === 'gateway' || Date.now() > deadline || !deliveries.some(mayYetGo))
        return deliveries;
      await sleep(backoffMs(failures, 250, 60_000), undefined, { signal: ctx.signal });
    }
  }

  ctx.add('methods', 'cron.fire', async ({ agent, name, at, when }: Firing): Promise<Fired> => {
    const job = await jobNamed(ctx, agent, name);
    const dueAt = when === 'now' ? at : (lastDue(job, at) ?? 0);
    const late = at - dueAt >= HOUR;
    if (late && when === 'if-due') return { status: 'not due', deliveries: await deliver(job) };

    const receipt = await run(job, runId(await need(ctx, 'inbox'), job, dueAt), late ? at : dueAt);
    if (!receipt) return { status: 'skipped', deliveries: [] };
    const deliveries = await (when === 'now' ? deliver(job, receipt) : deliverPatiently(job, receipt, at));
    return { status: receipt.status, reply: receipt.reply, deliveries };
  });
}
