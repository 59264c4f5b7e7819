import { defineManifest, flag, listOf, recordOf, T, text } from '@claw/core/manifest';
import type { Fired } from './firing.ts';
import type { ListedCronJob } from './launcher.ts';
import type { CronRun } from './runs.ts';

const dryRun = flag('show the changes, and make none');
const agent = T.String({ description: "the job's agent" });
const job = T.String({ description: "the job's name" });

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', policy: '^1', chat: '^1', jobs: '^1' },
  optional: { models: '^1' },
  contributes: {
    checks: { cron: {} },
    methods: { 'cron.facts': { repeatable: true }, 'cron.fire': { repeatable: true } },
    operations: {
      'cron runs': {
        description: 'Show how the latest runs ended, and whether their messages arrived',
        input: T.Object({ agent: text("only this agent's"), job: text("only this job's") }),
        positional: ['agent', 'job'],
        output: listOf<CronRun>(),
        example: 'claw cron runs shopping',
        repeatable: true,
      },
    },
  },
  // These need your own crontab and PATH, or have to outlast a change of the process that holds the home.
  terminal: {
    requires: { host: '^1', homeClient: '^1' },
    contributes: {
      operations: {
        'cron sync': {
          description:
            "Have your crontab fire the fleet's jobs and the morning brief, with or without a gateway",
          input: T.Object({ dryRun }),
          example: 'claw cron sync --dry-run',
        },
        'cron list': {
          description: 'List the jobs that cron can fire, and whether your crontab has them',
          output: listOf<ListedCronJob>(),
        },
        'cron remove': {
          description: "Take this home's lines out of your crontab",
          input: T.Object({ dryRun }),
        },
        'cron run': {
          description: 'Run a job now, whatever its schedule, and wait for it',
          input: T.Object({ agent, job }),
          positional: ['agent', 'job'],
          output: recordOf<Fired>(),
          example: 'claw cron run shopping delivery-digest',
        },
        'cron fire': {
          description: 'What cron calls: run a job for its latest due time, unless that was done',
          input: T.Object({ agent, job, ifDue: flag('only if that time was within the last hour') }),
          positional: ['agent', 'job'],
          output: recordOf<Fired>(),
          example: 'claw cron fire --if-due shopping delivery-digest',
        },
      },
    },
  },
});
