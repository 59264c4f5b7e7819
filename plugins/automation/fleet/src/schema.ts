import * as T from 'typebox';

/** A misspelt key would silently turn a safeguard off, so only keys that begin with `_` or `$` are free. */
function strict<P extends T.TProperties>(properties: P): T.TObject<P> {
  return T.Object(properties, { additionalProperties: false, patternProperties: { '^[_$]': {} } });
}

function listOf<Item extends T.TSchema>(item: Item): T.TArray<Item> {
  return T.Array(item, { default: [], maxItems: 1000 });
}

const text = (maxLength: number): T.TString => T.String({ minLength: 1, maxLength });
const path = text(500);
const secret = text(100);
const seconds = T.Integer({ minimum: 1, maximum: 86_400, default: 120 });
const zone = T.Optional(T.String({ format: 'time-zone' }));

/** An agent's manifest.json. */
export const SCHEMA = strict({
  agent_id: T.String(),
  display_name: text(80),
  description: T.Optional(T.String({ maxLength: 300 })),
  workspace: T.Optional(path),
  time_zone: zone,
  telegram: T.Optional(strict({ account: T.String(), bot_token_env: secret })),
  secrets: listOf(secret),
  config_files: listOf(strict({ src: path, immutable: T.Optional(T.Boolean()) })),
  scripts: listOf(path),
  state_files: listOf(strict({ path, seed_if_absent: T.Optional(T.Unknown()) })),
  crons: listOf(
    strict({
      name: T.String(),
      cron: text(200),
      message: text(8000),
      time_zone: zone,
      timeout_s: seconds,
      secrets: listOf(secret),
      enabled: T.Boolean({ default: true }),
      announce: T.Optional(T.Boolean()),
      no_deliver: T.Optional(T.Boolean()),
      account: T.Optional(T.String()),
    }),
  ),
  smoke_test: T.Optional(strict({ script: T.Optional(path), max_wait_s: seconds })),
  /** Ignored. Older manifests have it. */
  approvals: T.Optional(T.Unknown()),
});

export type Declaration = T.Static<typeof SCHEMA>;
