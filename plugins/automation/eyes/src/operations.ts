import { dirname, resolve } from 'node:path';
import type { Context, OperationHandlers } from '@claw/core';
import { messageOf, oneLine, readUtf8 } from '@claw/core/lib';
import { table } from '@claw/core/lib/operations';
import { readDaemonStatus } from './daemon-control.ts';
import { parseDefinition } from './definition.ts';
import { listEvents } from './event-list.ts';
import type manifest from './manifest.ts';
import type { Definition } from './types.ts';
import type { Watches } from './watches.ts';

export default function operations(
  ctx: Context<typeof manifest>,
  openWatches: () => Promise<Watches>,
): OperationHandlers<typeof manifest> {
  const host = ctx.use('host');

  function readDefinition(file: string): Definition {
    const json = readUtf8(file);
    if (json === undefined) throw new Error(`${file} does not exist.`);
    try {
      return parseDefinition(json, { host, folder: dirname(file), timeZone: ctx.config.timeZone });
    } catch (error) {
      throw new Error(`${file}: ${messageOf(error)}`, { cause: error });
    }
  }

  return {
    async 'eyes start'({ file }, { cwd }) {
      const definition = readDefinition(resolve(cwd, file));
      await (await openWatches()).start(definition);
      return `Watching "${definition.name}".${host.ready() ? '' : ' Events wait for `claw gateway start`.'}`;
    },

    'eyes validate': ({ file }, { cwd }) => `"${readDefinition(resolve(cwd, file)).name}" is valid.`,

    'eyes list': {
      run: async () => (await openWatches()).list(),
      show: (watches) =>
        table(watches, {
          empty: 'Nothing is watched. Start with `claw eyes start FILE`, or see `claw job list`.',
          header: ['NAME', 'STATE', 'BY', 'WAITING', ''],
          row: ({ name, state, by, waiting, problem = '' }) => [
            name,
            state,
            by,
            String(waiting),
            oneLine(problem),
          ],
        }),
    },

    'eyes events': {
      async run({ name }) {
        const watches = await openWatches();
        return listEvents(ctx.use('jobs'), watches.database, watches.find(name));
      },
      show: (events) =>
        table(events, {
          empty: 'It has seen no change yet.',
          header: ['SEEN', 'EVENT', 'DELIVERY', ''],
          row: ({ event: { observedAt, type, path, title, added }, status }) => [
            observedAt as string,
            type,
            status,
            oneLine((path ?? title ?? added ?? '') as string, 100),
          ],
        }),
    },

    async 'eyes pause'({ name }) {
      const watches = await openWatches();
      watches.pause(watches.find(name));
      return `Paused "${name}".`;
    },

    async 'eyes resume'({ name }) {
      const watches = await openWatches();
      await watches.resume(watches.find(name));
      return `Watching "${name}".`;
    },

    async 'eyes remove'({ name }) {
      const watches = await openWatches();
      watches.remove(watches.find(name));
      return `Removed "${name}".`;
    },

    'eyes status': {
      run: () => readDaemonStatus(ctx.dataDir()),
      show: ({ running, pid }) =>
        running
          ? `The daemon is running, as process ${pid}.`
          : 'The daemon is not running. `claw gateway start` starts it if a folder, page or feed is watched.',
    },
  };
}
