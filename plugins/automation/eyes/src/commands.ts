import { dirname, resolve } from 'node:path';
import type { CliRun } from '@claw/core';
import { listing, messageOf, oneLine, readUtf8 } from '@claw/core/lib';
import { parseDefinition } from './definition.ts';
import type { Definition } from './types.ts';
import type { Watches } from './watches.ts';

type Run = CliRun<{ json?: boolean }>;

/** Each returns what to print. */
export const commands = {
  async start(watches, run, timeZone) {
    const definition = readDefinition(watches, run, timeZone);
    await watches.start(definition);
    const note = watches.parts.host.role === 'gateway' ? '' : ' Events wait for `claw gateway start`.';
    return `Watching "${definition.name}".${note}`;
  },

  validate: (watches, run, timeZone) => `"${readDefinition(watches, run, timeZone).name}" is valid.`,

  list: async (watches, { options: { json } }) =>
    listing(await watches.list(), {
      json,
      empty: 'Nothing is watched. Start with `claw eyes start FILE`.',
      header: ['NAME', 'STATE', 'BY', 'WAITING', ''],
      row: ({ name, state, by, waiting, problem = '' }) => [name, state, by, String(waiting), problem],
    }),

  events: (watches, { args: [name], options: { json } }) =>
    listing(watches.parts.journal.events(watches.named(name!).id), {
      json,
      empty: 'It has seen no change yet.',
      header: ['SEEN', 'EVENT', 'DELIVERY', ''],
      row: ({ event: { observedAt, type, path, title, added }, input }) => [
        observedAt as string,
        type,
        input ? 'delivered' : 'waiting',
        oneLine((path ?? title ?? added ?? '') as string, 100),
      ],
    }),

  pause(watches, { args: [name] }) {
    watches.pause(watches.named(name!));
    return `Paused "${name}".`;
  },

  async resume(watches, { args: [name] }) {
    await watches.resume(watches.named(name!));
    return `Watching "${name}".`;
  },

  remove(watches, { args: [name] }) {
    watches.parts.journal.remove(watches.named(name!).id);
    return `Removed "${name}".`;
  },

  status({ parts: { place, journal } }, { options: { json } }) {
    const daemon = place.daemon();
    if (json) return JSON.stringify(daemon, undefined, 2);
    if (daemon.running) return `The daemon is running, as process ${daemon.pid}.`;
    return journal.cursors().length > 0
      ? 'The daemon is not running. `claw gateway start` starts it, and it then sees what has changed.'
      : 'The daemon is not running, since nothing is watched.';
  },
} satisfies Record<string, (watches: Watches, run: Run, timeZone?: string) => string | Promise<string>>;

function readDefinition({ parts: { host } }: Watches, { args, cwd }: Run, timeZone?: string): Definition {
  const file = resolve(cwd, args[0]!);
  const json = readUtf8(file);
  if (json === undefined) throw new Error(`${file} does not exist.`);
  try {
    return parseDefinition(json, { host, folder: dirname(file), timeZone });
  } catch (error) {
    throw new Error(`${file}: ${messageOf(error)}`, { cause: error });
  }
}
