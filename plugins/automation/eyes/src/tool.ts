import type { Call, Context, Policy } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import { limitsOf } from '@claw/core/lib/rights';
import { parseDuration } from '@claw/core/lib/schedule';
import { listTargets, parseDefinition } from './definition.ts';
import type manifest from './manifest.ts';
import { findMissingGrant } from './rights.ts';
import type { Definition, WatchOwner } from './types.ts';
import type { Watches } from './watches.ts';

const MIN_INTERVAL_MS = 60_000;

export interface Args {
  action: 'start' | 'list' | 'pause' | 'resume' | 'remove';
  definition?: string;
  name?: string;
}

export async function runEyesTool(
  ctx: Context<typeof manifest>,
  watches: Watches,
  args: Args,
  call: Call,
): Promise<string> {
  const host = ctx.use('host');
  const policy = ctx.use('policy');
  const { agent, audience, kind } = call.turn.conversation;
  const { timeZone } = forAgent(ctx.config, agent);
  // A watch's turns see the owner's memory, which neither of these may.
  if (audience === 'shared' || kind === 'subagent')
    throw new Error("Watches are only for the owner's own conversations.");

  if (args.action === 'list') return JSON.stringify(await watches.list(agent));
  if (args.action === 'start') {
    if (!args.definition) throw new Error('start needs a definition.');
    const definition = parseDefinition(args.definition, { host, folder: call.rights.workspace, timeZone });
    await watches.start(definition, await authorise(definition, call, policy));
    const note = host.ready() ? '' : ' Events wait until the owner runs `claw gateway start`.';
    return `Watching "${definition.name}".${note}`;
  }

  if (!args.name) throw new Error(`${args.action} needs a name.`);
  const watch = watches.find(args.name, agent);
  if (args.action !== 'resume' && (call.exposed || !call.rights.mayAsk))
    await policy.approve(call, { action: `${args.action} this watch`, detail: args.name });
  if (args.action === 'pause') watches.pause(watch);
  else if (args.action === 'remove') watches.remove(watch);
  else await watches.resume(watch, await authorise(watch.definition, call, policy));
  return 'Done.';
}

/** Asks the owner for whatever the watch needs, and returns the rights that it is held to. */
async function authorise(definition: Definition, call: Call, policy: Policy): Promise<WatchOwner> {
  const { agent } = call.turn.conversation;
  checkBounds(definition, agent);
  const detail = describe(definition);
  let shown = false;

  // A host that the owner only named in the chat is granted for a day, and in that conversation alone.
  const conversation = { ...call.turn.conversation, id: '' };
  for (const target of listTargets(definition)) {
    const lasting = await policy.rights({ ...call.turn, origin: 'automatic', conversation });
    const value = findMissingGrant(policy, target, lasting);
    if (!value) continue;
    if (target.trigger === 'file') await policy.locate(call, value);
    else {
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
