import type { Job, Script } from '@claw/core';
import { listing, nearest } from '@claw/core/lib';
import { stripSilenceToken } from '@claw/core/lib/conversation';
import { parseDuration } from '@claw/core/lib/schedule';
import {
  type Ctx,
  describeSaved,
  fieldsOf,
  gatewayWarning,
  type Listed,
  makeJob,
  reportRun,
  runFields,
  setPaused,
} from './jobs.ts';

const MAX_TIMEOUT_MS = 86_400_000;

/** `claw job`. What the owner sets up here has the owner's rights. */
export function addCommands(ctx: Ctx): void {
  const scheduler = ctx.use('scheduler');
  const errands = ctx.use('errands');

  function find(id = ''): Listed {
    const jobs = scheduler.list();
    const job = jobs.find((each) => each.id === id);
    if (job) return job;
    const hint = nearest(
      id,
      jobs.map((each) => each.id),
    );
    throw new Error(
      `There is no job "${id}".${hint ? ` The nearest is "${hint}".` : ''} See \`claw job list\`.`,
    );
  }

  ctx.add('cli', 'job add', ({ args, options, cwd, print, warn }) => {
    const { id, agent, channel, timeout, grace, attempts, secret: secrets } = options;
    if (id !== undefined && !/^[\w-]{1,40}$/.test(id))
      throw new Error('An id is up to 40 letters, digits, - and _.');
    const timeoutMs = timeout ? parseDuration(timeout) : undefined;
    if (timeoutMs && timeoutMs > MAX_TIMEOUT_MS) throw new Error('--timeout is at most 1d.');

    const made = makeJob(
      ctx,
      { ...options, text: args.join(' ') },
      {
        id,
        conversation: ctx.use('chat').conversation({ agent }).id,
        to: errands.ownerAddress(agent, channel),
        script: { cwd, secrets, owners: true, timeoutSeconds: timeoutMs && timeoutMs / 1000 },
      },
    );
    const job: Job = { ...made, attempts, graceMs: grace ? parseDuration(grace) : undefined };
    errands.pinScripts(job.input);
    scheduler.save(job);
    print(options.json ? JSON.stringify(find(job.id), undefined, 2) : describeSaved(job));

    const exposed = options.command && errands.exposure(job.input.data as Script);
    if (exposed)
      warn(
        `The agent can write in ${exposed}, so this script runs in the sandbox, without secrets. For your own rights, keep it elsewhere and add it from there.`,
      );
    const warning = gatewayWarning(ctx);
    if (warning) warn(warning);
  });

  ctx.add('cli', 'job list', ({ options: { json }, print, warn }) => {
    const jobs = scheduler.list();
    const header = ['ID', 'KIND', 'CLOCK', 'NEXT', 'TO', 'TEXT'];
    print(
      listing(jobs, {
        json,
        header,
        row: fieldsOf,
        empty: 'There are no jobs. `claw job add --help` shows how to add one.',
      }),
    );
    const warning = jobs.length > 0 && gatewayWarning(ctx);
    if (warning) warn(warning);
  });

  ctx.add('cli', 'job run', async ({ args: [id], print }) => {
    const { status, reply, turn } = await errands.ended(scheduler.run(find(id).id));
    if (reply === undefined)
      throw new Error('claw is stopping. The gateway takes this run up when it starts.');
    if (status !== 'answered') throw new Error(reply);

    const [sent] = ctx.use('outbox').deliveries(turn!);
    if (!sent) return print('It ran, and had nothing to say.');
    const when = gatewayWarning(ctx) && sent.to.channel !== 'terminal' ? ' when the gateway starts' : '';
    print(`${stripSilenceToken(reply)}\n\nIt ran, and its message goes to ${sent.to.channel}${when}.`.trim());
  });

  ctx.add('cli', 'job pause', ({ args: [id], print }) => print(setPaused(ctx, find(id), true)));
  ctx.add('cli', 'job resume', ({ args: [id], print }) => print(setPaused(ctx, find(id), false)));
  ctx.add('cli', 'job remove', ({ args: [id], print }) => {
    scheduler.remove(find(id).id);
    print(`Removed job ${id}.`);
  });

  ctx.add('cli', 'job runs', ({ args: [id = ''], options: { json }, print }) => {
    const runs = scheduler.runs(id).map((run) => reportRun(ctx, run));
    // A job that has ended or was removed still has its runs.
    const job = runs.length > 0 ? scheduler.list().find((each) => each.id === id) : find(id);
    const timeZone = job?.timeZone ?? ctx.config.timeZone;
    const header = ['DUE', 'RUN', 'DELIVERY', ''];
    print(
      listing(runs, { json, header, empty: 'It has not run yet.', row: (run) => runFields(run, timeZone) }),
    );
  });
}
