import { defineManifest, json, T } from '@claw/core/manifest';

const price = (description: string): T.TNumber => T.Number({ description, minimum: 0 });
const cap = (description: string, fallback?: number): T.TInteger =>
  T.Integer({ description, minimum: 0, default: fallback });

export default defineManifest({
  api: '^1.0.0',
  requires: { store: '^1', outbox: '^1' },
  config: T.Object({
    timeZone: T.Optional(T.String()),
    dailyCaps: T.Object(
      {
        unattended: cap(
          'Tokens a day for jobs, subagents and all else that no person is waiting on',
          3_000_000,
        ),
        guest: cap('Tokens a day for each guest, and for the members of each group', 500_000),
        total: T.Optional(cap('Tokens a day in all')),
        dollars: T.Optional(price('Cost a day in all, for the models in `prices`')),
      },
      { default: {} },
    ),
    prices: T.Array(
      T.Object({
        model: T.String({ description: 'As provider/id' }),
        input: price('Dollars for a million tokens'),
        output: price('Dollars for a million tokens'),
        cached: T.Optional(price('Dollars for a million cached tokens. The default is the input price')),
        written: T.Optional(
          price('Dollars for a million tokens written to the cache. The default is the input price'),
        ),
      }),
      { default: [] },
    ),
  }),
  contributes: {
    panels: { usage: { title: 'Usage', order: 90 } },
    meters: { spending: {} },
    cli: {
      usage: {
        description: 'Show the tokens used, and their cost where prices are set',
        options: T.Object({
          by: T.Optional(
            T.String({ description: 'any of day, agent, model and origin, with commas; the default is all' }),
          ),
          days: T.Integer({ description: 'how many days back', minimum: 1, maximum: 36_500, default: 30 }),
          json,
        }),
        example: 'claw usage --by model --days 7',
      },
    },
  },
});
