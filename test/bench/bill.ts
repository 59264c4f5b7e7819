// What a day's input is billed, by a provider that caches prefixes.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import type { ChatRequest, FakeOpenAI } from '../fakes/openai.ts';
import { type Exchange, FILES, prose, type Step } from './days.ts';
import { CACHE_SECONDS, type Installed } from './subjects.ts';

const PRICE = { cached: 0.1, written: 1.25 };

export type Call = [name: string, args: object];

interface Day {
  product: Installed;
  model: FakeOpenAI;
  /** Where the articles are. */
  site: string;
  say: (text: string) => Promise<string>;
}

/** Plays a day, and returns its input in tokens at the full price. */
export async function billFor(exchanges: Exchange[], { product, model, site, say }: Day): Promise<number> {
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(product.workspace!, name), text);
  const lookedUp = new Set<string>();
  let cache: number[] = [];
  let bill = 0;

  function charge({ tools = [], messages }: ChatRequest): void {
    const tokens = [tools, ...messages].flatMap((part) => encode(JSON.stringify(part)));
    const differs = tokens.findIndex((token, at) => token !== cache[at]);
    const shared = differs < 0 ? tokens.length : differs;
    bill += shared * PRICE.cached + (tokens.length - shared) * PRICE.written;
    cache = tokens;
  }

  function* calls(steps: Step[], latest: () => ChatRequest): Generator<Call> {
    const sees = (text: string) => JSON.stringify(latest().messages).includes(text);
    for (const step of steps) {
      if ('needs' in step && sees(step.needs)) continue;
      yield* product.callsFor!(step, { request: latest(), site, lookedUp });
      const expected = 'needs' in step ? step.needs : 'fetch' in step && `${step.fetch.toUpperCase()}-4471`;
      if (expected && !sees(expected))
        throw new Error(`${expected} never came: ${JSON.stringify(latest().messages.at(-1))}`);
    }
  }

  for (const { afterPause, said, steps = [], answer } of exchanges) {
    if (afterPause) {
      await sleep((CACHE_SECONDS + 1) * 1000);
      cache = [];
    }
    let latest: ChatRequest;
    const script = calls(steps, () => latest);
    const text = prose(said, answer).trim();
    model.always((request) => {
      charge((latest = request));
      const { done, value } = script.next();
      return done ? text : [value];
    });
    const reply = await say(said);
    if (!reply.includes(text.slice(0, 40)))
      throw new Error(`"${said.slice(0, 40)}" was answered with: ${reply}`);
  }
  model.always('ok');
  return Math.round(bill);
}
