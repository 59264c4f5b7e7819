// Jobs as the scheduler's first contract had them: a clock, and an input to put in the inbox.
import { globSync, renameSync } from 'node:fs';
import type { Address, Clock } from '@claw/core';
import { messageOf, readText } from '@claw/core/lib';
import type { Job, JobRights, Script, Task } from './contract.ts';
import { DEFAULT_ATTEMPTS } from './failures.ts';
import type { JobsParts } from './parts.ts';

interface EarlierJob extends Pick<Job, 'id' | 'timeZone' | 'paused' | 'graceMs' | 'attempts'> {
  clock: Clock;
  input: JobRights & {
    conversation: string;
    text: string;
    engine?: string;
    data?: unknown;
    background?: string;
    replyTo?: Address;
  };
}

interface EarlierEntry {
  job: EarlierJob;
  dueAt?: number;
  ranFor?: number;
  madeAt?: number;
  seenAt?: number;
  retryOf?: number;
  failures: number;
  notBefore?: number;
  running?: { input: string; dueAt?: number };
}

export function importEarlierFormats(parts: JobsParts): void {
  const { ctx } = parts;
  const store = ctx.use('store');
  const rows = store.all<{ entry: string }>('SELECT entry FROM scheduler_jobs ORDER BY rowid');
  if (rows.length > 0) {
    store.transaction(() => {
      for (const { entry } of rows) importEntry(parts, store.fromJson<EarlierEntry>(entry));
      store.run('DELETE FROM scheduler_jobs');
    });
  }

  // A plugin that was made from the first scheduler template kept its jobs in this file.
  const host = ctx.use('host');
  const folders = host.dataDirOf('*').slice(host.home.length + 1);
  for (const name of globSync(`${folders}/jobs.v1.json`, { cwd: host.home })) {
    const file = `${host.home}/${name}`;
    try {
      importFile(parts, file);
    } catch (error) {
      const text = `⚠️ The jobs in ${file} could not be taken over, so they do not run: ${messageOf(error)}`;
      ctx.use('outbox').notifyOwner(`jobs in ${name}`, text);
    }
  }
}

function importFile(parts: JobsParts, file: string): void {
  const saved: [string, EarlierJob & { nextAt?: number }][] = JSON.parse(readText(file)!);
  parts.ctx.use('store').transaction(() => {
    for (const [id, job] of saved) {
      if (job.nextAt !== undefined && !parts.table.get(id))
        importEntry(parts, { job, dueAt: job.nextAt, failures: 0 });
    }
  });
  renameSync(file, `${file}.imported`);
}

function importEntry(parts: JobsParts, { job: earlier, retryOf, running, ...place }: EarlierEntry): void {
  const job = convertJob(parts, earlier);
  const attempt = (place.failures % (job.attempts ?? DEFAULT_ATTEMPTS)) + 1;
  if (running)
    parts.log.update(running.input, {
      open: true,
      attempt: running.dueAt === undefined ? undefined : attempt,
    });
  const after = parts.log.of(job.id).find(({ input }) => input)?.input;
  const retries = retryOf === undefined ? [] : [{ dueAt: retryOf, attempt, after }];
  parts.table.put({ ...place, job, retries });
}

function convertJob(
  { ctx }: JobsParts,
  { id, clock, timeZone, paused, graceMs, attempts, input }: EarlierJob,
): Job {
  const conversation = ctx.use('history').conversation(input.conversation)!;
  const { agent, parent } = conversation;
  const { origin, limits, untrusted } = input;
  const name = conversation.id.slice(agent.length + 1);
  return {
    id,
    agent,
    when: { trigger: 'clock', ...('cron' in clock ? { cron: clock.cron } : clock) },
    run: convertTask(input),
    to: input.replyTo,
    rights: { origin, limits, untrusted },
    timeZone: 'cron' in clock ? clock.timeZone : timeZone,
    conversation: parent ?? conversation.id,
    runsIn: parent && name !== `job/${id}` ? { name } : undefined,
    paused,
    graceMs,
    attempts,
  };
}

function convertTask({ engine = 'main', text, data, background }: EarlierJob['input']): Task {
  if (engine === 'isolated') return { action: 'turn', text, background };
  if (engine === 'main') return { action: 'turn', text, background, context: 'main' };
  if (engine === 'script' || engine === 'watch') return { action: engine, text, script: data as Script };
  return { action: engine, text };
}
