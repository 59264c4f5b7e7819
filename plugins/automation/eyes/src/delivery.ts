import { setTimeout as sleep } from 'node:timers/promises';
import type { Context, Outbox, Receipt } from '@claw/core';
import { backoffMs, messageOf } from '@claw/core/lib';
import { externalInput } from '@claw/core/lib/conversation';
import { INPUT_PREFIX } from './journal.ts';
import { conversationOf } from './rights.ts';
import type { Watch } from './types.ts';
import type { Watches } from './watches.ts';

const TICK_MS = 500;
const MAX_BACKOFF_MS = 60_000;
const FAILURES_BEFORE_TELLING = 5;

/** The gateway's part: it delivers events and keeps the daemon alive, for as long as there are watches. */
export async function attend(
  watches: Watches,
  { signal, log }: Pick<Context, 'signal' | 'log'>,
): Promise<void> {
  const { journal } = watches.parts;
  let failures = 0;
  for (let all = journal.watches(); all.length > 0; all = signal.aborted ? [] : journal.watches()) {
    try {
      for (const watch of all) await deliver(watches, watch);
      reportFailing(watches);
      await watches.keepDaemon();
      failures = 0;
    } catch (error) {
      if (failures++ === 0 && !signal.aborted) log.warn(messageOf(error));
    }
    await sleep(backoffMs(failures + 1, TICK_MS, MAX_BACKOFF_MS), undefined, { signal }).catch(
      () => undefined,
    );
  }
}

/** Events wait while the watch's last turn runs, and then share the next, so a busy source cannot flood the inbox. */
async function deliver(watches: Watches, watch: Watch): Promise<void> {
  const { journal, history, inbox, policy, host } = watches.parts;
  const { name, handlers } = watch.definition;
  if (journal.waiting(watch.id) === 0) return;
  if (handlers.some(({ agent }) => inbox.unfinished(conversationOf(history, watch, agent).id).length > 0))
    return;

  const gone = handlers.find(({ agent }) => !host.agents().includes(agent));
  if (gone && watch.paused === undefined) watches.pause(watch, `There is no agent "${gone.agent}".`);
  if (gone) return;

  const rights = await watches.review(watch);
  const batch = journal.claim(watch.id);
  if (!batch) return;
  const { agent, instruction } = handlers.find(({ id }) => id === batch.handler)!;
  const conversation = conversationOf(history, watch, agent).id;
  const events = batch.events.filter(({ path }) => !rights || !path || policy.readable(rights, path));
  if (events.length > 0) {
    // A turn costs the same however long the watch has run, and no payload lingers for the next.
    history.reset(conversation);
    const content = externalInput(instruction, { source: 'Eyes', watch: name, events });
    inbox.accept({ ...content, id: batch.input, conversation, limits: watch.maker?.limits });
  }
  journal.delivered(watch.id, batch.input);
}

/** Nobody is waiting for a watch's turn, so the owner hears of one that went wrong, once a day at most. */
export function reportUnhandled(outbox: Outbox, { input, status, reply }: Receipt): void {
  if (!input.id.startsWith(INPUT_PREFIX) || !['failed', 'interrupted'].includes(status)) return;
  const text = `The agent could not deal with what a watch saw. It is in \`claw history show ${input.conversation}\`.`;
  outbox.notifyOwner(`${input.conversation}:${new Date().toDateString()}`, `${text}\n\n${reply}`);
}

/** Once for each run of failures, since the outbox drops a repeated id. */
function reportFailing({ parts: { journal, outbox } }: Watches): void {
  for (const { id, watch, failures, failingSince, problem } of journal.cursors()) {
    if (failures < FAILURES_BEFORE_TELLING) continue;
    const text = `The watch "${journal.watch(watch)!.definition.name}" keeps failing, and goes on trying: ${problem}`;
    outbox.notifyOwner(`eyes:${id}.${failingSince}`, text);
  }
}
