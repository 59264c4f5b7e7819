import { defineManifest, json, perAgent, T, text } from '@claw/core/manifest';

const kind = (
  description: string,
): T.TOptional<T.TEnum<['reminder', 'isolated', 'main', 'script', 'watch']>> =>
  T.Optional(T.Enum(['reminder', 'isolated', 'main', 'script', 'watch'], { type: 'string', description }));
const onJob = (
  description: string,
  verb: string,
): { description: string; arguments: string; example: string } => ({
  description,
  arguments: '<id>',
  example: `claw job ${verb} 3fa9c1`,
});

export default defineManifest({
  api: '^1.0.0',
  requires: {
    host: '^1',
    history: '^1',
    inbox: '^1',
    outbox: '^1',
    policy: '^1',
    chat: '^1',
    errands: '^1',
    scheduler: '^1',
  },
  config: T.Object(perAgent({ timeZone: T.Optional(T.String()) })),
  contributes: {
    panels: { jobs: { title: 'Jobs', order: 50 } },
    tools: {
      schedule: {
        description:
          'Set a reminder, or schedule a job for later or on repeat (cron), and list, pause or remove them. ' +
          'To add one, give text and exactly one of at, every and cron. What it sends comes to this chat.',
        parameters: T.Object({
          text: text('For a reminder, the words to send. Otherwise your future task, complete in itself'),
          action: T.Optional(
            T.Enum(['add', 'list', 'pause', 'resume', 'remove', 'runs'], {
              type: 'string',
              description: 'The default is add',
            }),
          ),
          at: text('Once, in local time: "2030-05-01 09:00", "tomorrow 09:00", "17:30" or "in 20m"'),
          every: text('An interval of a minute or more, such as "30m" or "2h"'),
          cron: text('Five fields in local time, such as "0 9 * * 1-5"'),
          timeZone: text("An IANA zone, only if it is not the user's usual one"),
          kind: kind(
            'reminder (default) sends text as it is. isolated: you do text in a fresh context. main: you do it ' +
              'in this conversation. script runs command and sends its alert. watch wakes you with the alert to do text',
          ),
          command: text(
            'For script and watch: a program and its arguments, run in the sandbox without a shell. It must exit 0, ' +
              'and print last {"status":"ok"} to stay silent, or {"status":"degraded","alert":"..."}',
          ),
          write: T.Optional(
            T.Boolean({ description: 'It changes the folders outside the workspace that it names' }),
          ),
          id: text('The job, for every action but add and list'),
        }),
        shared: true,
        ordered: true,
        trusted: true,
        emoji: '⏰',
      },
    },
    cli: {
      'job add': {
        description: 'Schedule a reminder, an agent turn or a script',
        arguments: '[text...]',
        options: T.Object({
          at: text('once, such as "tomorrow 9:00", "2030-05-01 09:00" or "in 2h"'),
          every: text('an interval, such as 30m or 1d'),
          cron: text('five fields, such as "0 9 * * 1-5"'),
          timeZone: text('an IANA zone (default: the timeZone setting)'),
          kind: kind(
            'reminder, isolated, main, script or watch (default: reminder, or script with --command)',
          ),
          command: text('the program and arguments of a script or watch, run in this folder without a shell'),
          secret: T.Optional(
            T.Array(T.String(), {
              description: 'a secret for the environment of the script; may be repeated',
            }),
          ),
          timeout: text('how long the script may run (default: 120s)'),
          grace: text('how late a run may still happen (default: 1h)'),
          attempts: T.Optional(
            T.Integer({
              description: 'tries before you are told of a failure (default: 3)',
              minimum: 1,
              maximum: 10,
            }),
          ),
          channel: text('send to your private chat there, or "terminal" (default: your first)'),
          agent: T.String({ description: 'whose job it is', default: 'main' }),
          id: text('a name for it; a job that has the name is replaced'),
          json,
        }),
        example: 'claw job add --cron "0 8 * * 1-5" --kind isolated "Sum up the news on Rust"',
      },
      'job list': { description: 'List the jobs', options: T.Object({ json }), example: 'claw job list' },
      'job run': onJob('Run a job now, and wait for it', 'run'),
      'job pause': onJob('Stop a job from running until it is resumed', 'pause'),
      'job resume': onJob('Let a paused job run again', 'resume'),
      'job remove': onJob('Delete a job', 'remove'),
      'job runs': {
        ...onJob("Show how a job's latest runs ended, and whether their messages arrived", 'runs'),
        options: T.Object({ json }),
      },
    },
  },
});
