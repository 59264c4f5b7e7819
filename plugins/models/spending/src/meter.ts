import type { AssistantMessage, Hold, Meter, ModelRequest, TurnInfo } from '@claw/core';
import { localTime, modelError } from '@claw/core/lib';
import { promptTokens, tokensOf, totalTokens } from '@claw/core/lib/conversation';
import { type DailyCaps, describeAmount, type CapStatus } from './daily-caps.ts';
import { countedTokens, type Ledger, type Payer } from './ledger.ts';
import { OwnerQuestions } from './owner-questions.ts';
import type { Prices } from './prices.ts';
import type { Ctx } from './settings.ts';
import { type ReachedCap, TurnCaps } from './turn-caps.ts';

/** Counts every call, and holds or refuses the next one once a ceiling is reached. */
export class SpendingMeter implements Meter {
  readonly #ctx: Ctx;
  readonly #ledger: Ledger;
  readonly #dailyCaps: DailyCaps;
  readonly #prices: Prices;
  readonly #turnCaps: TurnCaps;
  readonly #owner: OwnerQuestions;

  constructor(ctx: Ctx, ledger: Ledger, dailyCaps: DailyCaps, prices: Prices) {
    this.#prices = prices;
    this.#ctx = ctx;
    this.#ledger = ledger;
    this.#dailyCaps = dailyCaps;
    this.#turnCaps = new TurnCaps(ctx);
    this.#owner = new OwnerQuestions(ctx);
  }

  before({ turn, signal }: ModelRequest): Hold | undefined {
    if (typeof this.#ctx.config.dailyCaps.dollars === 'number' && !this.#prices.isCaughtUp)
      return { until: this.#prices.catchUp() };
    const payer = this.#payerOf(turn);
    const usedUp = this.#dailyCaps.listFor(payer).filter(({ used, allowed }) => used >= allowed);
    // Only the owner's own cap asks, and only where they can be asked and a yes would allow something.
    const firm = usedUp.find(({ cap, allowed }) => cap !== 'owner' || allowed === 0 || !isOwnersChat(turn));
    if (firm) throw this.#dayRefusal(firm, payer, turn);
    if (!turn) return undefined;

    const taskUsage = this.#turnCaps.usage(turn);
    if (taskUsage.refusal) throw modelError('capped', taskUsage.refusal);
    const reached = usedUp[0] ? this.#ownersDay(usedUp[0], payer) : this.#turnCaps.reached(turn, taskUsage);
    return reached && { until: this.#ask(turn, signal, payer.day, reached) };
  }

  async after(request: ModelRequest, answer: AssistantMessage): Promise<void> {
    const { turn } = request;
    // A server that reports no usage must not be free of the caps.
    const usage = answer.usage ?? {
      input: promptTokens(request) + totalTokens(request.messages),
      cached: 0,
      output: tokensOf(answer),
    };
    const payer = this.#payerOf(turn);
    const tokens = countedTokens(usage);
    const cost = await this.#prices.costOf(answer.model, usage);
    answer.dollars = cost;
    return this.#ctx.use('store').batch(() => {
      this.#ledger.add(payer, answer.model, usage, cost);
      if (turn) this.#turnCaps.add(turn, payer.day, tokens, cost ?? 0);
      if (cost === null) this.#tellOfUncapped(answer.model, payer.day);
      for (const { cap, allowed, text } of this.#dailyCaps.warnings(payer, tokens, cost ?? 0)) {
        const key = `near ${payer.day} ${cap} ${allowed}`;
        if (isOwnersChat(turn) && turn.say && turn.inputs.some(({ attended }) => attended))
          turn.say(key, { text });
        else this.#ctx.use('outbox').notifyOwner(key, text);
      }
    });
  }

  async #ask(
    turn: TurnInfo,
    signal: AbortSignal,
    day: string,
    { question, refusal }: ReachedCap,
  ): Promise<void> {
    if (await this.#owner.agrees(turn, signal, question)) return;
    this.#turnCaps.refuse(turn, day, refusal);
    throw modelError('capped', refusal);
  }

  #ownersDay(status: CapStatus, payer: Payer): ReachedCap {
    const used = describeAmount('owner', status.used);
    return {
      question: {
        key: `day ${payer.day} ${status.allowed}`,
        action: 'go on today',
        detail: `Your own messages have used ${used}, which is today's cap (${this.#dailyCaps.setting('owner')}). A yes allows that much more.`,
        onYes: () => this.#dailyCaps.extend(payer.day, status),
      },
      refusal: this.#dailyCaps.describeUsedUp(status, payer),
    };
  }

  /** The owner who is speaking hears it as the reply. Otherwise they get a notice, which its id makes the only one. */
  #dayRefusal(status: CapStatus, payer: Payer, turn?: TurnInfo): Error {
    const { cap, allowed } = status;
    const notice = this.#dailyCaps.describeUsedUp(status, payer);
    if (!turn || isOwnersChat(turn)) return modelError('capped', notice);
    const id = `cap ${payer.day} ${cap} ${allowed}${cap === 'guest' ? ` for ${payer.guest}` : ''}`;
    this.#ctx.use('outbox').notifyOwner(id, notice);
    return modelError(
      'capped',
      `I have used up today's allowance (dailyCaps.${cap}). It starts again at midnight.`,
    );
  }

  /** Whatever runs in a shared chat is that chat's to pay for, unless the owner asked for it. */
  #payerOf(turn?: TurnInfo): Payer {
    const { day } = localTime(this.#ctx.config.timeZone);
    if (!turn) return { day, guest: '', origin: 'owner', agent: '' };
    const { conversation, origin, inputs } = turn;
    const to = inputs.find((input) => input.origin === origin)?.replyTo;
    const chat = to ? `${to.channel} chat ${to.chat}` : conversation.id;
    const guest = conversation.audience === 'shared' && origin !== 'owner' ? chat : '';
    return { day, guest, origin, agent: conversation.agent };
  }

  /** Once a day for each model, since the owner believes that a cap holds it. */
  #tellOfUncapped(model: string, day: string): void {
    const { dailyCaps, turnCaps } = this.#ctx.config;
    if (typeof dailyCaps.dollars !== 'number' && typeof turnCaps.dollars !== 'number') return;
    const text = `No price is known for ${model}, so your cap in dollars does not hold it. Add one under \`prices\` in config.yaml.`;
    this.#ctx.use('outbox').notifyOwner(`unpriced ${day} ${model}`, text);
  }
}

function isOwnersChat(turn?: TurnInfo): turn is TurnInfo & { origin: 'owner' } {
  return turn?.origin === 'owner' && turn.conversation.audience === 'private';
}
