import { defineManifest, json, perAgent, T } from '@claw/core/manifest';

const FORMAT = `{"version":1,"name":"news",
"sources":[{"id":"s","type":"http","url":"https://example.com/feed.xml","every":"15m"}],
"detectors":[{"id":"d","type":"feed.entry","source":"s"}],
"handlers":[{"id":"h","type":"agent","agent":"YOUR AGENT, usually main","instruction":"Message me about new posts."}],
"routes":[{"detector":"d","handler":"h"}]}
An http source takes the detector feed.entry, or page.change (optional "selector", such as "div.price"). {"type":"file","root":"FOLDER","include":["**/*.md"]} takes file.change. {"type":"schedule"} with "at", "every" or "cron" takes schedule.due.`;

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1' },
  // The daemon does not hold the home, so it cannot start these.
  optional: { store: '^1', history: '^1', inbox: '^1', outbox: '^1', policy: '^1' },
  config: T.Object(perAgent({ timeZone: T.Optional(T.String()) })),
  contributes: {
    listeners: {
      'unhandled-events': { event: 'finished', origins: ['external'], ifStored: 'journal.sqlite' },
    },
    daemons: { eyes: {} },
    tools: {
      eyes: {
        description:
          'Watch a folder, web page or feed, with no model call until it changes. Each change then comes to you in a separate conversation that has only a few tools, with the instruction, so make that complete.',
        parameters: T.Object({
          action: T.Enum(['start', 'list', 'pause', 'resume', 'remove'], { type: 'string' }),
          definition: T.Optional(T.String({ description: `For start, JSON like this:\n${FORMAT}` })),
          name: T.Optional(T.String({ description: 'The watch to pause, resume or remove' })),
        }),
        ordered: true,
        delegable: false,
        emoji: '👀',
      },
    },
    cli: {
      'eyes start': {
        description: 'Start the watch that a JSON file defines',
        arguments: '<file>',
        example: 'claw eyes start invoices.json',
      },
      'eyes validate': {
        description: 'Check a definition without starting it',
        arguments: '<file>',
        example: 'claw eyes validate invoices.json',
      },
      'eyes list': {
        description: 'List the watches',
        options: T.Object({ json }),
        example: 'claw eyes list',
      },
      'eyes events': {
        description: "Show a watch's latest events, and whether each was delivered",
        arguments: '<name>',
        options: T.Object({ json }),
        example: 'claw eyes events invoices',
      },
      'eyes pause': {
        description: 'Stop looking, and keep the watch',
        arguments: '<name>',
        example: 'claw eyes pause invoices',
      },
      'eyes resume': {
        description: 'Look again, from now on',
        arguments: '<name>',
        example: 'claw eyes resume invoices',
      },
      'eyes remove': {
        description: 'End a watch, and drop its undelivered events',
        arguments: '<name>',
        example: 'claw eyes remove invoices',
      },
      'eyes status': {
        description: 'Say whether the daemon runs',
        options: T.Object({ json }),
        example: 'claw eyes status',
      },
      'eyes daemon': {
        description: 'Run the daemon in the foreground. claw starts it by itself when it is needed',
        example: 'claw eyes daemon',
        local: true,
      },
    },
  },
});
