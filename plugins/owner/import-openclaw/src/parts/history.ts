import type { ConversationSpec } from '@claw/core';
import { messageOf, plural } from '@claw/core/lib';
import { maskedMessage } from '@claw/core/lib/conversation';
import type { PastMessage } from '../home-side.ts';
import { digest, type ImportPlan } from '../plan.ts';
import { readEvent, type Said } from '../source/events.ts';
import type { Agent } from '../source/home.ts';
import { type Session, sessionsOf } from '../source/sessions.ts';
import { Audience, conversationOf } from './audience.ts';
import type { People } from './people.ts';

/** So much shares a commit. A gateway gets on with its turns in between. */
const BATCH_MESSAGES = 1000;
const BATCH_CHARACTERS = 2_000_000;

/** The transcripts of one agent. They are read twice, to count and to import, and never held in memory. */
export class HistoryImport {
  readonly #plan: ImportPlan;
  readonly #agent: Agent;
  readonly #sessions: Session[];
  readonly #audience: Audience;
  /** For the id of each session, whether only the owner spoke in it. */
  readonly #alone = new Map<string, boolean>();

  constructor(plan: ImportPlan, people: People, agent: Agent) {
    this.#plan = plan;
    this.#agent = agent;
    this.#sessions = sessionsOf(plan.source, agent);
    this.#audience = new Audience(
      people,
      plan.source.config,
      this.#sessions.map(({ key }) => key),
    );
  }

  async plan(): Promise<void> {
    const counts = new Map<string, { count: number; conversation: ConversationSpec }>();
    let total = 0;
    for await (const { conversation } of this.#unseen()) {
      counts.set(conversation.id, { count: (counts.get(conversation.id)?.count ?? 0) + 1, conversation });
      if (++total % BATCH_MESSAGES === 0)
        this.#plan.progress(`Reading the history of ${this.#agent.name}: ${total} messages`);
    }
    if (total === 0) return;
    const lines = Array.from(
      counts.values(),
      ({ count, conversation: { id, audience } }) =>
        `${id}: ${count}${audience === 'private' ? ', which the agent can recall for you' : ''}`,
    );
    const text = `${this.#agent.name}: ${plural(total, 'message')}`;
    this.#plan.add({ topic: 'History', text, detail: lines.join('\n'), take: () => this.#import(total) });
  }

  /** Whether only the owner spoke in a session. Ask after `plan`. */
  isOwners(id: string, key: string): boolean {
    return (
      this.#alone.get(id) ??
      conversationOf(this.#agent.name, this.#audience.seatOf(key)).audience === 'private'
    );
  }

  async #import(total: number): Promise<void> {
    let batch: PastMessage[] = [];
    let characters = 0;
    let count = 0;
    for await (const past of this.#unseen()) {
      // Only this process knows all of OpenClaw's secrets, so the history's own masking is not enough.
      batch.push({ ...past, message: maskedMessage(this.#plan.ctx.use('host'), past.message) });
      characters += past.message.text.length;
      if (batch.length < BATCH_MESSAGES && characters < BATCH_CHARACTERS) continue;
      await this.#plan.ask('append', batch);
      this.#plan.progress(`History of ${this.#agent.name}: ${(count += batch.length)} of ${total} messages`);
      [batch, characters] = [[], 0];
    }
    await this.#plan.ask('append', batch);
  }

  /** The messages that claw does not have yet, each once. */
  async *#unseen(): AsyncGenerator<PastMessage> {
    const seen = new Set<string>();
    for (const session of this.#sessions) {
      let conversation = conversationOf(this.#agent.name, this.#audience.seatOf(session.key));
      let turn = `openclaw:${session.id}`;
      for await (const { id, at, message, speaker } of this.#read(session)) {
        if (message.role === 'user') {
          const seat = this.#audience.seatOf(session.key, speaker);
          conversation = conversationOf(this.#agent.name, seat);
          turn = `openclaw:${digest(id)}`;
          message.origin = seat.origin;
          if (this.#alone.get(session.id) !== false)
            this.#alone.set(session.id, conversation.audience === 'private');
        }
        // A message is imported a second time only once `--owner` has shown that it is the owner's.
        const mark = digest(`${this.#agent.name} owner ${id}`);
        const own = conversation.audience === 'private' ? mark : digest(`${this.#agent.name} shared ${id}`);
        if ([mark, own].some((each) => this.#plan.marks.has(each)) || seen.has(own)) continue;
        seen.add(own);
        yield { mark: own, conversation, turn, at: at ?? Math.trunc(session.at), message };
      }
    }
  }

  /** What is damaged is listed, and the rest is read. */
  async *#read(session: Session): AsyncGenerator<Said> {
    const leave = (why: string): void => this.#plan.leave(`Part of the session ${session.id}`, why);
    try {
      for await (const line of session.lines()) {
        try {
          const said = readEvent(line);
          if (said) yield said;
        } catch {
          leave('it has damaged lines.');
        }
      }
    } catch (error) {
      leave(messageOf(error));
    }
  }
}
