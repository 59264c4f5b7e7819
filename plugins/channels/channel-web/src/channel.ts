import { EventEmitter } from 'node:events';
import type { Activity, ChannelLink, Connection, Inbound, Piece, Turn } from '@claw/core';
import { clip } from '@claw/core/lib';
import type { Update } from './protocol.ts';
import type { Transcript } from './transcript.ts';
import type { WebServices } from './web.ts';

const MAX_WAITING_CHARS = 2000;
const MAX_ANNOUNCEMENTS = 1000;
/** What follows these commands joins the history as a message of its own. */
const COMMANDS_WITH_MESSAGE = ['new', 'steer'];
/** It has taken the place of a secret. */
const HIDDEN = 'received';

interface PageMessage extends Pick<Inbound, 'id' | 'text' | 'files'> {
  /** As in `Inbound.local`. */
  question?: string;
  /** A question's button sent it, so the transcript does not show it. */
  pressed?: boolean;
}

/** There is a chat for each agent. A piece is delivered once the transcript has it, whether or not a page is open. */
export class WebChannel {
  /** Emits the id of a conversation that has changed. */
  readonly changes = new EventEmitter().setMaxListeners(0);
  readonly #services: WebServices;
  readonly #transcript: Transcript;
  readonly #drafts = new Map<string, string>();
  #link!: ChannelLink;

  constructor(services: WebServices, transcript: Transcript) {
    this.#services = services;
    this.#transcript = transcript;
    services.ctx.on('activity', ({ turn, activity }) => this.#follow(turn, activity));
  }

  connect(link: ChannelLink): Connection {
    this.#link = link;
    return {
      limits: {},
      deduplicates: true,
      send: async (piece) => this.#send(piece),
      close: async () => undefined,
    };
  }

  /** The topic that the agent's pages are in. */
  conversationOf(agent: string): string {
    return this.#services.chat.conversation({ agent }, { channel: 'web', chat: agent }).id;
  }

  /** Resolves once the message is committed. */
  async say(agent: string, { question, pressed, ...said }: PageMessage): Promise<void> {
    const before = this.conversationOf(agent);
    const sender = { id: 'owner', name: 'owner' };
    const message = {
      ...said,
      chat: agent,
      direct: true,
      sender,
      local: { agent, attended: true, question },
    };
    await this.#link.receive(message);
    const input = this.#link.receipt(message)?.input;
    const conversation = input?.conversation ?? before;
    // Commands never reach the history.
    if (input?.kind === 'command' && !pressed) {
      const typed = input.command === HIDDEN ? '(hidden)' : this.#services.host.redact(said.text.trim());
      const text = COMMANDS_WITH_MESSAGE.includes(input.command) ? `/${input.command}` : typed;
      this.#transcript.add(conversation, input.id, { kind: 'owner', text });
    }
    for (const each of new Set([before, conversation])) this.changes.emit(each);
  }

  /** An open page stands in for the next terminal. What the history shows, such as a reminder, is not repeated. */
  takeNotices(conversation: string): void {
    const { store, inbox, outbox } = this.#services;
    store.transaction(() => {
      const notices = outbox.takeNotices();
      if (notices.length === 0) return;
      const announced = inbox.receipts({ conversation, kind: 'note', limit: MAX_ANNOUNCEMENTS });
      const shown = new Set(announced.map(({ input }) => input.text));
      for (const { id, turn, text } of notices) {
        if (turn && (shown.has(text) || !this.#transcript.beyondReply(conversation, turn, text))) continue;
        this.#transcript.add(conversation, id, { kind: 'agent', text });
      }
    });
  }

  /** What is under way in a conversation. */
  state(conversation: string): Pick<Update, 'waiting' | 'running'> & { draft: string } {
    const unfinished = this.#services.inbox.unfinished(conversation);
    const begun = this.#transcript.newest(conversation)?.turn;
    return {
      running: unfinished.find(({ status }) => status === 'running')?.turn,
      draft: this.#services.host.redact(this.#drafts.get(conversation) ?? ''),
      waiting: unfinished
        .filter(
          ({ input, turn }) =>
            input.origin === 'owner' && input.kind === 'message' && (!turn || turn !== begun),
        )
        .map(({ input: { id, text, attachments = [] }, status }) => ({
          id,
          text: clip(text || attachments.map(({ name }) => name).join(', '), MAX_WAITING_CHARS),
          queued: status === 'pending',
        }))
        .filter(({ text }) => text !== ''),
    };
  }

  #send(piece: Piece): void {
    const { id, to, turn, files, buttons, ending = 'answered' } = piece;
    const asked = turn === undefined ? undefined : this.#services.inbox.receipt(turn)?.input;
    const isAnswer = asked?.kind === 'message' && asked.replyTo?.channel === to.channel;
    const conversation = isAnswer ? asked.conversation : this.conversationOf(to.chat);
    const text =
      piece.ending && turn ? this.#transcript.beyondReply(conversation, turn, piece.text) : piece.text;
    if (text === '' && !files?.length && !buttons?.length) return;
    if (piece.ending && turn) this.#transcript.keepInput(conversation, turn);
    const kind = ending === 'answered' ? 'agent' : 'problem';
    this.#transcript.add(conversation, id, { kind, turn, text, files, buttons });
    this.changes.emit(conversation);
  }

  /** A background turn's text may be meant for no one, and a command runs beside the turn that is writing. */
  #follow({ conversation: { id }, origin, inputs }: Turn, activity: Activity): void {
    if (origin === 'owner' && inputs[0]!.kind === 'message') {
      if (activity.type === 'text') this.#drafts.set(id, (this.#drafts.get(id) ?? '') + activity.delta);
      else this.#drafts.delete(id);
    }
    this.changes.emit(id);
  }
}
