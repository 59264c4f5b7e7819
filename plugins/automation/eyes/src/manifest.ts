import { MINUTE_MS } from '@claw/core/lib';
import { defineManifest, listOf, perAgent, recordOf, T, text } from '@claw/core/manifest';
import { DATABASE_FILE, type DaemonStatus } from './daemon-control.ts';
import type { ListedEvent } from './event-list.ts';
import type { WatchSummary } from './watches.ts';

const FORMAT = `{"version":1,"name":"news",
"sources":[{"id":"s","type":"http","url":"https://example.com/feed.xml","every":"15m"}],
"detectors":[{"id":"d","type":"feed.entry","source":"s"}],
"handlers":[{"id":"h","type":"agent","agent":"YOUR AGENT, usually main","instruction":"Tell me about new posts."}],
"routes":[{"detector":"d","handler":"h"}]}
An http source takes the detector feed.entry, or page.change (optional "selector", such as "div.price"). {"type":"file","root":"FOLDER","include":["**/*.md"]} takes file.change. {"type":"schedule"} with "at", "every" or "cron" takes schedule.due.`;

const url = T.String({ description: 'Its address', maxLength: 2000 });
const globs = (description: string, usual: string[]): T.TArray<T.TString> =>
  T.Array(T.String({ minLength: 1, maxLength: 200 }), { description, maxItems: 20, default: usual });
const file = T.Object({ file: T.String({ description: 'the definition, as JSON' }) });
const name = T.Object({ name: T.String({ description: 'the watch' }) });

export default defineManifest({
  api: '^1.0.0',
  requires: { host: '^1', store: '^1', outbox: '^1', policy: '^1', jobs: '^1' },
  config: T.Object(perAgent({ timeZone: T.Optional(T.String()) })),
  contributes: {
    triggers: {
      page: {
        description: 'The text of a web page changes. You get the lines that were added and removed',
        settings: T.Object({ url, selector: text('A CSS selector, to watch only a part of it') }),
        summary: 'when {url} changes',
        everyMs: 15 * MINUTE_MS,
        offered: { target: 'url' },
      },
      feed: {
        description: 'An RSS or Atom feed has new entries',
        settings: T.Object({ url }),
        summary: 'when {url} has new entries',
        everyMs: 15 * MINUTE_MS,
        offered: { target: 'url' },
      },
      file: {
        description: 'Files in a folder are created, changed or deleted',
        settings: T.Object({
          root: T.String({ description: 'The folder' }),
          include: globs('Globs of the files to watch', ['**']),
          exclude: globs('Globs to leave out', ['**/.git/**', '**/node_modules/**']),
        }),
        summary: 'when files change in {root}',
        everyMs: MINUTE_MS,
        offered: { target: 'root' },
      },
    },
    jobSources: {
      eyes: { writtenIn: 'the definition of its watch (`claw eyes list`)', ifStored: DATABASE_FILE },
    },
    listeners: { 'eyes-grants': { event: 'grantsChanged' } },
    agentRenames: { eyes: {} },
    daemons: { eyes: {} },
    tools: {
      eyes: {
        description:
          'Keep a watch that joins several folders, pages, feeds or clocks in one definition. For just one, use `schedule` with a trigger. Each change comes to you in a separate conversation that has only a few tools, with the instruction, so make that complete.',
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
    operations: {
      'eyes start': {
        description: 'Start the watch that a JSON file defines',
        input: file,
        positional: ['file'],
        who: 'terminal',
        example: 'claw eyes start invoices.json',
      },
      'eyes validate': {
        description: 'Check a definition without starting it',
        input: file,
        positional: ['file'],
        who: 'terminal',
        example: 'claw eyes validate invoices.json',
      },
      'eyes list': {
        description: 'List the watches',
        output: listOf<WatchSummary>(),
        repeatable: true,
      },
      'eyes events': {
        description: "Show a watch's latest events, and what came of each",
        input: name,
        positional: ['name'],
        output: listOf<ListedEvent>(),
        repeatable: true,
        example: 'claw eyes events invoices',
      },
      'eyes pause': {
        description: 'Stop looking, and keep the watch',
        input: name,
        positional: ['name'],
        example: 'claw eyes pause invoices',
      },
      'eyes resume': {
        description: 'Look again, from now on',
        input: name,
        positional: ['name'],
        example: 'claw eyes resume invoices',
      },
      'eyes remove': {
        description: 'End a watch, and drop its undelivered events',
        input: name,
        positional: ['name'],
        confirm: true,
        example: 'claw eyes remove invoices',
      },
      'eyes status': {
        description: 'Say whether the daemon runs',
        output: recordOf<DaemonStatus>(),
        repeatable: true,
      },
    },
  },
  terminal: {
    requires: { host: '^1' },
    contributes: {
      cli: {
        'eyes daemon': {
          description: 'Run the daemon in the foreground. claw starts it by itself when it is needed',
          example: 'claw eyes daemon',
        },
      },
    },
  },
});
