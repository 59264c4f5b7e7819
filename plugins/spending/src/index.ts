import type { AssistantMessage, Context, ModelRequest, Usage } from '@claw/core';
import { listing, localTime, modelError, promptTokens, tokensOf, totalTokens } from '@claw/core/lib';
import { DAY_MS, describeCost, GROUPINGS, Ledger, type Payer } from './ledger.ts';
import type manifest from './manifest.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const { dailyCaps, prices, timeZone } = ctx.config;
  const ledger = new Ledger(ctx.use('store'));

  /** Whatever runs in a shared chat is that chat's to pay for, unless the owner asked for it. */
  function payerOf({ turn }: ModelRequest): Payer {
    const { day } = localTime(timeZone);
    if (!turn) return { day, guest: '', origin: 'owner', agent: '' };
    const { conversation, origin, inputs } = turn;
    const to = inputs.find((input) => input.origin === origin)?.replyTo;
    const chat = to ? `${to.channel} chat ${to.chat}` : conversation.id;
    const guest = conversation.audience === 'shared' && origin !== 'owner' ? chat : '';
    return { day, guest, origin, agent: conversation.agent };
  }

  function costOf(model: string, { input, cached, written = 0, output }: Usage): number | null {
    const price = prices.find((each) => each.model === model);
    if (!price) return null;
    const forCache = cached * (price.cached ?? price.input) + written * (price.written ?? price.input);
    return ((input - cached - written) * price.input + forCache + output * price.output) / 1e6;
  }

  function before(request: ModelRequest): void {
    const payer = payerOf(request);
    const applies = {
      guest: payer.guest !== '',
      unattended: ['automatic', 'external'].includes(payer.origin),
      total: true,
      dollars: true,
    };
    const caps = (['guest', 'unattended', 'total', 'dollars'] as const).filter(
      (cap) => applies[cap] && dailyCaps[cap] !== undefined,
    );
    if (caps.length === 0) return;
    const used = ledger.used(payer);
    const hit = caps.find((cap) => used[cap] >= dailyCaps[cap]!);
    if (!hit) return;

    const who = hit === 'guest' ? ` for ${payer.guest}` : '';
    const notice = `Today's cap${who} is used up (dailyCaps.${hit}: ${dailyCaps[hit]}). It starts again at midnight, or raise it with \`claw config set dailyCaps.${hit} N\`.`;
    // The owner who is speaking hears it as the reply. The id makes any other notice one a day.
    const isOwner = payer.origin === 'owner' && request.turn?.conversation.audience !== 'shared';
    if (!isOwner) ctx.use('outbox').notifyOwner(`cap ${payer.day} ${hit} ${dailyCaps[hit]}${who}`, notice);
    throw modelError(
      'capped',
      isOwner ? notice : "I have used up today's allowance. It starts again at midnight.",
    );
  }

  function after(request: ModelRequest, answer: AssistantMessage): void {
    // A server that reports no usage must not be free of the caps.
    const usage = answer.usage ?? {
      input: promptTokens(request) + totalTokens(request.messages),
      cached: 0,
      output: tokensOf(answer),
    };
    ledger.add(payerOf(request), answer.model, usage, costOf(answer.model, usage));
  }

  ctx.add('meters', 'spending', { before, after });
  ctx.add('panels', 'usage', async () => (await import('./panel.ts')).panel(ledger, timeZone));

  ctx.add('cli', 'usage', ({ options: { by: given, days, json }, print }) => {
    const words = given?.toLowerCase().split(/[\s,]+/) ?? [...GROUPINGS];
    const by = GROUPINGS.filter((grouping) => words.includes(grouping));
    if (by.length !== new Set(words).size) throw new Error(`--by takes ${GROUPINGS.join(', ')}.`);

    const totals = ledger.totals(by, localTime(timeZone, Date.now() - (days - 1) * DAY_MS).day);
    print(
      listing(totals, {
        json,
        empty: 'No model was called in that time.',
        header: [...by, 'calls', 'in', 'cached', 'out', 'cost'].map((title) => title.toUpperCase()),
        row: (total) => [
          ...by.map((key) => total[key] || '-'),
          ...[total.calls, total.input, total.cached, total.output].map((count) =>
            count.toLocaleString('en-US'),
          ),
          total.cost === null ? '-' : describeCost(total.cost),
        ],
      }),
    );
  });
}
