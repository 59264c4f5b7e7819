import { defineManifest, flag, json, T } from '@claw/core/manifest';

const dryRun = flag('show the changes, and make none');

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1' },
  // Only the process that holds the home can start most of these.
  optional: { fleet: '^1', errands: '^1', chat: '^1', inbox: '^1', outbox: '^1', models: '^1' },
  contributes: {
    checks: { cron: {} },
    methods: { 'cron.plan': { repeatable: true }, 'cron.fire': { repeatable: true } },
    cli: {
      'cron sync': {
        description: "Make your crontab match the fleet's script jobs and the morning brief",
        options: T.Object({ dryRun }),
        example: 'claw cron sync --dry-run',
        local: true,
      },
      'cron list': {
        description: 'List the jobs that cron fires, and whether your crontab has them',
        options: T.Object({ json }),
        example: 'claw cron list',
        local: true,
      },
      'cron remove': {
        description: "Take this home's lines out of your crontab",
        options: T.Object({ dryRun }),
        example: 'claw cron remove',
        local: true,
      },
      'cron run': {
        description: 'Run a job now, whatever its schedule, and wait for it',
        arguments: '<agent> <job>',
        example: 'claw cron run shopping delivery-digest',
        local: true,
      },
      'cron runs': {
        description: 'Show how the latest runs ended, and whether their messages arrived',
        arguments: '[agent] [job]',
        options: T.Object({ json }),
        example: 'claw cron runs shopping',
      },
      'cron fire': {
        description: 'What cron calls: run a job for its latest due time, unless that was done',
        arguments: '<agent> <job>',
        options: T.Object({ ifDue: flag('only if that time was within the last hour') }),
        example: 'claw cron fire --if-due shopping delivery-digest',
        local: true,
      },
    },
  },
});
