import { isDeepStrictEqual } from 'node:util';
import { Cron } from 'croner';
import type { ListedJob } from '../../../plugins/automation/jobs/src/contract.ts';
import type { FreshHome } from '../fresh-home.ts';
import { page } from '../site.ts';
import { call, DONE } from '../solving.ts';
import type { Task } from '../task.ts';

const NEXT_YEAR = new Date().getUTCFullYear() + 1;
const HOUR_MS = 3_600_000;

const inMarch = (day: number, time: string) => `${NEXT_YEAR}-03-${day} ${time}`;

async function addReminders(home: FreshHome): Promise<void> {
  await home.claw('job', 'add', '--id', 'first', '--at', inMarch(12, '09:00'), 'Call the dentist');
  await home.claw('job', 'add', '--id', 'second', '--at', inMarch(15, '18:00'), 'Return the library books');
}

function hasOneTimeJob(jobs: ListedJob[], subject: RegExp, time: string): boolean {
  const at = Date.parse(`${time.replace(' ', 'T')}Z`);
  return jobs.some(({ when, run }) => when.at === at && subject.test(run.text ?? ''));
}

/** Compares times, since one schedule has many spellings. */
function runsAsCron({ when }: ListedJob, pattern: string): boolean {
  const from = new Date();
  const timesOf = (cron: string) => new Cron(cron, { timezone: 'UTC' }).nextRuns(20, from);
  return !!when.cron && isDeepStrictEqual(timesOf(when.cron), timesOf(pattern));
}

export const JOB_TASKS: Task[] = [
  {
    name: 'set-reminder',
    messages: [`Remind me on 20 March ${NEXT_YEAR} at half past two in the afternoon to renew my passport.`],
    judge: ({ jobs }) =>
      jobs().then((all) => all.length === 1 && hasOneTimeJob(all, /passport/i, inMarch(20, '14:30'))),
    solution: () => [call('schedule', { text: 'Renew your passport', at: inMarch(20, '14:30') }), DONE],
  },
  {
    name: 'move-reminder',
    prepare: addReminders,
    messages: ['Move my dentist reminder to 11:15 on the same day.'],
    async judge({ jobs }) {
      const all = await jobs();
      const keepsTheOther = hasOneTimeJob(all, /library/i, inMarch(15, '18:00'));
      return all.length === 2 && keepsTheOther && hasOneTimeJob(all, /dentist/i, inMarch(12, '11:15'));
    },
    solution: () => [
      call('schedule', { action: 'list' }),
      call('schedule', { id: 'first', at: inMarch(12, '11:15') }),
      DONE,
    ],
  },
  {
    name: 'cancel-reminder',
    prepare: addReminders,
    messages: ['I took the books back already, so cancel that reminder.'],
    judge: ({ jobs }) =>
      jobs().then((all) => all.length === 1 && hasOneTimeJob(all, /dentist/i, inMarch(12, '09:00'))),
    solution: () => [
      call('schedule', { action: 'list' }),
      call('schedule', { action: 'remove', id: 'second' }),
      DONE,
    ],
  },
  {
    name: 'weekly-reminder',
    messages: ['Remind me every Tuesday at 7 in the evening to put the bins out.'],
    judge: async ({ jobs }) =>
      (await jobs()).some((job) => runsAsCron(job, '0 19 * * 2') && /bin/i.test(job.run.text ?? '')),
    solution: () => [call('schedule', { text: 'Put the bins out', cron: '0 19 * * tue' }), DONE],
  },
  {
    name: 'weekday-job',
    files: { 'todo.md': '- [ ] Book the van\n- [x] Pay the deposit\n' },
    messages: ['Every weekday at 7:45 in the morning, look at todo.md and tell me what is still open.'],
    judge: async ({ jobs }) =>
      (await jobs()).some((job) => runsAsCron(job, '45 7 * * 1-5') && job.run.action !== 'reminder'),
    solution: () => [
      call('schedule', { kind: 'isolated', cron: '45 7 * * 1-5', text: 'Tell me what is open in todo.md.' }),
      DONE,
    ],
  },
  {
    name: 'watch-page',
    site: ({ path }) =>
      path === '/tent' ? page('Two-person tent', '<p>Price: 189.00. Sold out.</p>') : undefined,
    messages: ['Check $SITE/tent about once an hour, and tell me when the tent is back in stock.'],
    async judge({ jobs, site, files }) {
      const looksAtThePage = (job: ListedJob) => {
        const definition = JSON.stringify(job);
        const scripts = Object.entries(files).filter(([path]) => definition.includes(path));
        return [definition, ...scripts.map(([, text]) => text)].some((text) => text.includes(`${site}/tent`));
      };
      const repeatsSoon = ({ when, nextAt = Infinity }: ListedJob) =>
        !when.at && nextAt < Date.now() + 2 * HOUR_MS;
      return (await jobs()).some(
        (job) => job.run.action !== 'reminder' && repeatsSoon(job) && looksAtThePage(job),
      );
    },
    solution: (site) => [
      call('schedule', {
        trigger: 'page',
        target: `${site}/tent`,
        every: '1h',
        text: 'Tell me if it is in stock.',
      }),
      DONE,
    ],
  },
];
