import { rmSync } from 'node:fs';
import type { Context, Conversation, MemoryWriter, Passage } from '@claw/core';
import { forAgent, localTime } from '@claw/core/lib';
import { visible, withoutBullet } from './entries.ts';
import { locate, notesOf, readFile } from './folder.ts';
import type manifest from './manifest.ts';
import { guidance, recentLogs } from './prompt.ts';
import { budgetOf, checkChange } from './rules.ts';
import type { MemorySearch } from './search/memory-search.ts';
import { factsOf, MemoryFileWriter } from './writer.ts';

/** Enough for any search but one that has years of logs to index. */
const STOP_GRACE_MS = 1000;

export default function start(ctx: Context<typeof manifest>): void {
  const policy = ctx.use('policy');
  let opened: Promise<MemorySearch> | undefined;

  // A command's process hands the home over only when its search is done, since nothing would repeat that.
  const stopping = new AbortController();
  ctx.on('draining', () => {
    const reason = new Error('The gateway is stopping. Try again: the index goes on from where it is.');
    if (ctx.use('host').role === 'gateway') setTimeout(() => stopping.abort(reason), STOP_GRACE_MS).unref();
  });

  function settings({ agent }: Conversation): typeof ctx.config {
    return forAgent(ctx.config, agent);
  }

  function logs(conversation: Conversation): Passage[] {
    const { timeZone, logBudget } = settings(conversation);
    return recentLogs(conversation, localTime(timeZone).day, logBudget);
  }

  function writer(call: MemoryWriter): MemoryFileWriter {
    return new MemoryFileWriter(
      policy,
      call,
      localTime(settings(refuseSubagent(call.turn.conversation)).timeZone),
    );
  }

  /** A turn that does not search loads none of the code for it. */
  function openSearch(): Promise<MemorySearch> {
    return (opened ??= import('./search/memory-search.ts').then(
      ({ MemorySearch }) => new MemorySearch(ctx, stopping.signal),
    ));
  }

  ctx.provide('memory', {
    remember: async (call, text, place) => writer(call).remember(text, place),
    replace: async (call, old, text) => writer(call).replace(old, text),
    facts: async (conversation) =>
      factsOf(refuseSubagent(conversation)).map(({ path, text }) => ({ path, text: withoutBullet(text) })),
    search: async (conversation, query, limit) =>
      (await openSearch()).search(refuseSubagent(conversation), query, limit),
    forget: async (conversation, text, most) =>
      (await openSearch()).forget(refuseSubagent(conversation), text, most),
    budgets: (agent) =>
      notesOf({ audience: 'private' }).map((file) => budgetOf(file, forAgent(ctx.config, agent))),
    async show(conversation) {
      const notes = notesOf(refuseSubagent(conversation)).map((path) => ({
        path,
        text: visible(readFile(locate(conversation, path))),
      }));
      return [...notes.filter(({ text }) => text), ...logs(conversation)];
    },
  });

  ctx.add('writeRules', 'memory', (actor, change) =>
    checkChange(actor, change, settings(actor.turn.conversation)),
  );
  ctx.add('sections', 'memory', ({ conversation }, { tools }) =>
    tools?.includes('memory') === false ? undefined : guidance(conversation),
  );
  ctx.add('listeners', 'memory-erased', async ({ conversation }) =>
    (await openSearch()).reindex(ctx.use('history').conversation(conversation)!),
  );
  ctx.add('agentRenames', 'memory', () => {
    // An index holds what was said under the old name, which a later agent of that name must not find.
    rmSync(ctx.dataDir('cache'), { recursive: true });
  });
}

/** A subagent works in its parent's workspace, whose memory is not its own. */
function refuseSubagent(conversation: Conversation): Conversation {
  if (conversation.kind === 'subagent') throw new Error('A subagent has no memory.');
  return conversation;
}
