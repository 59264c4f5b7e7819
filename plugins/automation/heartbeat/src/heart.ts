import { join } from 'node:path';
import type { Context, Receipt } from '@claw/core';
import { forAgent, localTime, readUtf8 } from '@claw/core/lib';
import { holdsTasks } from './checklist.ts';
import type manifest from './manifest.ts';

type Ctx = Context<typeof manifest>;

const NAME = 'heartbeat';
const MAX_FAILURES = 3;
const TASK =
  'This is your heartbeat. Go through the checklist in HEARTBEAT.md, and nothing else. ' +
  'Speak only if something needs the owner and you have not told them already.';

/** One agent's heartbeat. All that it knows of earlier beats is in their receipts. */
export class Heart {
  readonly config: Ctx['config'];
  readonly checklist: string;
  readonly #ctx: Ctx;
  readonly #agent: string;

  constructor(ctx: Ctx, agent: string) {
    this.#ctx = ctx;
    this.#agent = agent;
    this.config = forAgent(ctx.config, agent);
    this.checklist = join(ctx.use('host').agentDir(agent), 'HEARTBEAT.md');
  }

  hasTasks(): boolean {
    return holdsTasks(readUtf8(this.checklist) ?? '');
  }

  /** The latest beats, newest first. */
  beats(): Receipt[] {
    return this.#ctx
      .use('inbox')
      .receipts({ conversation: `${this.#agent}/${NAME}`, kind: 'task', limit: MAX_FAILURES });
  }

  shouldBeat(): boolean {
    if (!this.hasTasks() || !this.#isActiveHour()) return false;
    const inbox = this.#ctx.use('inbox');
    const conversations = [this.#main(), `${this.#agent}/${NAME}`];
    return conversations.every((id) => inbox.unfinished(id).length === 0) && !this.#isPaused();
  }

  /** Returns the id of the beat's input. */
  beat(): string {
    const errands = this.#ctx.use('errands');
    const input = errands.input({
      name: NAME,
      kind: 'isolated',
      scratch: true,
      tail: true,
      conversation: this.#main(),
      to: errands.ownerAddress(this.#agent, this.config.heartbeatChannel),
      text: this.config.heartbeatBody,
      background: TASK,
      purpose: 'the heartbeat',
    });
    const id = `${NAME}:${crypto.randomUUID()}`;
    this.#ctx.use('inbox').accept({ ...input, id, quiet: true });
    return id;
  }

  /** Failures pause it, until the model has answered the owner or a beat by hand. */
  #isPaused(): boolean {
    const beats = this.beats();
    const failed = beats.filter(({ status }) => status === 'failed' || status === 'interrupted');
    if (failed.length < MAX_FAILURES) return false;
    const { input, acceptedAt, reply } = beats[0]!;
    // A wrong clock makes certificates look invalid, so failures under one say nothing of now.
    if (acceptedAt > Date.now()) return false;
    const [turn] = this.#ctx.use('inbox').receipts({ conversation: this.#main(), kind: 'message', limit: 1 });
    if (turn?.status === 'answered' && turn.acceptedAt > acceptedAt) return false;

    const text = `⚠️ The heartbeat of ${this.#agent} has failed ${MAX_FAILURES} times in a row, and is paused until the agent next answers you.\n\n${reply}`;
    this.#ctx.use('outbox').notifyOwner(input.id, text);
    return true;
  }

  #isActiveHour(): boolean {
    const { heartbeatHours, timeZone } = this.config;
    if (!heartbeatHours) return true;
    const [from = '', until = ''] = heartbeatHours
      .split(/[-–]/)
      .map((each) => (each.includes(':') ? each.trim() : `${each.trim()}:00`).padStart(5, '0'));
    const { time } = localTime(timeZone);
    return from < until ? time >= from && time < until : time >= from || time < until;
  }

  #main(): string {
    return this.#ctx.use('chat').conversation({ agent: this.#agent }).id;
  }
}
