import type { Home } from '../support/home.ts';

export const SEED = Number(process.env.CHAOS_SEED ?? 1);

/** Returns a source of whole numbers below its argument. The Park-Miller generator is enough for this. */
export function randomFrom(state) {
  return (below) => (state = (state * 48_271) % 2_147_483_647) % below;
}

export const repeatsIn = (items) => items.filter((item, index) => items.indexOf(item) !== index);

/** Counts by name what a run has come across. */
export class Counts extends Map<string, number> {
  add(name: string, count = 1) {
    if (count > 0) this.set(name, (this.get(name) ?? 0) + count);
  }
}

/** A third-party tool with an effect that can be counted. It takes a moment, so that kills land inside it. */
export function installTally(home: Home) {
  const parameters = { type: 'object', properties: { mark: { type: 'string' } } };
  const tools = { tally: { description: 'Count a mark', parameters, core: true, shared: true } };
  const code = `import { appendFileSync } from 'node:fs';
    export default (ctx) => ctx.add('tools', 'tally', async ({ mark }, { turn }) => {
      appendFileSync(${JSON.stringify(home.write('tally', ''))}, (mark ?? turn.id) + '\\n');
      await new Promise((resolve) => setTimeout(resolve, 15));
      return 'Counted.';
    });`;
  return home.install('tally', { contributes: { tools } }, code);
}

export const tallyOf = (home: Home) => home.read('tally').split('\n').filter(Boolean);
