import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { isRecord, readText, valueAt } from '@claw/core/lib';
import JSON5 from 'json5';
import type { SecretInput } from './config.ts';
import { readJson } from './files.ts';
import type { Source } from './home.ts';

/** `$${NAME}` is the escape for the text `${NAME}`. */
const VARIABLE = /\$(\$?)\{([A-Z_][A-Z\d_]*)\}/g;
const SECRET_NAME =
  /(?<!main|session|public)(key|token|secret|password|passwd|authorization|cookie|_pass|_pat)$/i;

/** What people give a local server that wants no key. Masking one would damage ordinary text. */
const PLACEHOLDER = /^((ollama|lm-?studio|vllm|custom)(-local)?|not-needed|placeholder)$/;

/** A login of an agent's to a model provider. */
export interface Profile {
  id: string;
  provider: string;
  type: string;
  key?: SecretInput;
  keyRef?: SecretInput;
}

/** The places where OpenClaw keeps secrets. */
export class Vault {
  readonly #source: Source;
  /** From .env and the config's `env`. */
  readonly variables: Record<string, string | undefined>;

  constructor(source: Source) {
    this.#source = source;
    const { vars, ...inline } = source.config.env ?? {};
    const texts = Object.entries({ ...inline, ...vars }).filter(([, value]) => typeof value === 'string');
    this.variables = {
      ...(Object.fromEntries(texts) as object),
      ...parseEnv(readText(join(source.dir, '.env')) ?? ''),
    };
  }

  variable(name: string): string | undefined {
    return process.env[name] || this.variables[name] || undefined;
  }

  /** Fills in each `${NAME}` that has a value. */
  expand(text: string, valueOf = (name: string) => this.variable(name)): string {
    return text.replaceAll(VARIABLE, (whole, escaped: string, name: string) =>
      escaped ? whole.slice(1) : (valueOf(name) ?? whole),
    );
  }

  /** Nothing where the value cannot be had. No program is run to get one. */
  reveal(input: SecretInput | undefined): string | undefined {
    if (typeof input === 'string') {
      const value = this.expand(input.trim().replace(/^\$([A-Z_][A-Z\d_]*)$/, '$${$1}'));
      return /^(\$\{\w+\})?$/.test(value) ? undefined : value;
    }
    if (input?.source === 'env') return this.variable(input.id);
    if (input?.source === 'store') return this.stored()[input.id];
    const { path, mode } = this.#source.config.secrets?.providers?.[input?.provider ?? 'default'] ?? {};
    if (input?.source !== 'file' || !path) return undefined;
    if (mode === 'singleValue') return readText(this.#source.path(path))?.trim();
    const pointer = input.id.split('/').map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'));
    const found = valueAt(readJson(this.#source.path(path)), pointer.slice(1));
    return typeof found === 'string' ? found : undefined;
  }

  stored(): Record<string, string> {
    const live = "WHERE scope_kind = 'team' AND deleted_at_ms IS NULL";
    const rows = this.#source.state.rows<{ name: string; value: string }>(
      'name, value',
      'secret_store_entries',
      live,
    );
    return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
  }

  /** The shared ones first, then each agent's, from its database or from the file of older versions. */
  profiles(): Profile[] {
    const { state, agents } = this.#source;
    const parsed = (rows: Generator<{ json: string }>): unknown[] =>
      rows.map(({ json }) => JSON5.parse(json)).toArray();
    const stores = [
      ...parsed(
        state.rows('value_json AS json', 'config_machine_state', "WHERE state_key = 'authProfiles.store'"),
      ),
      ...agents.flatMap(({ database, dir }) => [
        ...parsed(database.rows('store_json AS json', 'auth_profile_store')),
        readJson(join(dir, 'auth-profiles.json')),
      ]),
    ] as ({ profiles?: Record<string, Profile> } | undefined)[];
    return stores.flatMap((store) =>
      Object.entries(store?.profiles ?? {}).map(([id, profile]) => ({ ...profile, id })),
    );
  }

  /** Every value that is kept under a secret's name, whether or not it is imported. */
  everySecret(): [name: string, value: string][] {
    const below = (values: unknown): [string, string][] =>
      Object.entries(isRecord(values) || Array.isArray(values) ? values : {}).flatMap(([name, value]) => {
        const isSecret = isSecretName(name) || name === 'access' || name === 'refresh';
        const text =
          isSecret && (typeof value === 'string' || isRecord(value)) && this.reveal(value as SecretInput);
        return text && !isPlaceholder(text) ? [[name, text.replace(/^Bearer /, '')]] : below(value);
      });
    return below([this.#source.config, this.variables, this.stored(), this.profiles()]);
  }
}

export function isPlaceholder(value = ''): boolean {
  return PLACEHOLDER.test(value);
}

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}

/** The variable or entry that a reference names. */
export function nameOf(input: SecretInput | undefined): string | undefined {
  if (typeof input === 'string') return /^\$\{?([A-Z_][A-Z\d_]*)\}?$/.exec(input)?.[1];
  return input?.source === 'env' || input?.source === 'store' ? input.id : undefined;
}
