import type { Call } from '@claw/core';
import { limitsOf } from '@claw/core/lib/rights';
import { parseDuration } from '@claw/core/lib/schedule';
import { parseDefinition } from './definition.ts';
import { lacking } from './rights.ts';
import type { Definition, Maker } from './types.ts';
import type { Parts, Watches } from './watches.ts';

const MIN_INTERVAL_MS = 60_000;

export interface Args {
  action: 'start' | 'list' | 'pause' | 'resume' | 'remove';
  definition?: string;
  name?: string;
}

export async function eyesTool(watches: Watches, args: Args, call: Call, timeZone?: string): Promise<string> {
  const { host, journal, policy } = watches.parts;
  const { agent, audience, kind } = call.turn.conversation;
  // A watch's turns see the owner's memory, which neither of these may.
  if (audience === 'shared' || kind === 'subagent')
    throw new Error("Watches are only for the owner's own conversations.");

  if (args.action === 'list') return JSON.stringify(await watches.list(agent));
  if (args.action === 'start') {
    if (!args.definition) throw new Error('start needs a definition.');
    const definition = parseDefinition(args.definition, { host, folder: call.rights.workspace, timeZone });
    await watches.start(definition, await authorise(definition, call, watches.parts));
    const note = host.role === 'gateway' ? '' : ' Events wait until the owner runs `claw gateway start`.';
    return `Watching "${definition.name}".${note}`;
  }

  if (!args.name) throw new Error(`${args.action} needs a name.`);
  const watch = watches.named(args.name, agent);
  if (args.action !== 'resume' && (call.exposed || !call.rights.mayAsk))
    await policy.approve(call, { action: `${args.action} this watch`, detail: args.name });
  if (args.action === 'pause') watches.pause(watch);
  else if (args.action === 'remove') journal.remove(watch.id);
  else await watches.resume(watch, await authorise(watch.definition, call, watches.parts));
  return 'Done.';
}

/** Asks the owner for whatever the watch needs, and returns the rights that it is held to. */
async function authorise(definition: Definition, call: Call, { policy }: Parts): Promise<Maker> {
  const { agent } = call.turn.conversation;
  checkBounds(definition, agent);
  const detail = describe(definition);
  let shown = false;

  // A host that the owner only named in the chat is granted for a day, and in that conversation alone.
  const conversation = { ...call.turn.conversation, id: '' };
  for (const source of definition.sources) {
    const value = lacking(
      source,
      await policy.rights({ ...call.turn, origin: 'automatic', conversation }),
      policy,
    );
    if (!value) continue;
    if (source.type === 'file') await policy.locate(call, value);
    else if (source.type === 'http') {
      const action = `keep watching ${value}, which needs "Always"`;
      await policy.approve(call, { action, detail, always: { kind: 'host', value } });
      shown = true;
    }
  }
  const action = 'keep this watch running';
  if (!shown) await policy.confirm(call, { action, detail, lasting: true });
  return { agent, limits: limitsOf(await policy.rights(call.turn)) };
}

/** All that the model wrote into it and that a later turn reads or a request carries. */
function describe({ name, sources, handlers }: Definition): string {
  const watched = sources.map((source) => {
    if (source.type === 'schedule') return source.at ?? source.every ?? source.cron;
    return `${source.type === 'http' ? source.url : source.root}, every ${source.every}`;
  });
  return [
    `Name: ${name}`,
    ...watched.map((what) => `Watches: ${what}`),
    ...handlers.map(({ instruction }) => `Then: ${instruction}`),
  ].join('\n');
}

function checkBounds({ sources, handlers }: Definition, agent: string): void {
  const foreign = handlers.findIndex((handler) => handler.agent !== agent);
  if (foreign !== -1)
    throw new Error(`handlers.${foreign}.agent: your watches deliver only to you, "${agent}".`);
  const hasty = sources.findIndex(
    ({ type, every }) => type !== 'file' && every && parseDuration(every) < MIN_INTERVAL_MS,
  );
  if (hasty !== -1) throw new Error(`sources.${hasty}.every: it must be at least 1m.`);
}
