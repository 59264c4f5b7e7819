import { statSync } from 'node:fs';
import { isDeepStrictEqual, parseEnv } from 'node:util';
import type { Secrets } from '@claw/core';
import { readText, replaceFile } from '@claw/core/lib';
import { editAlone } from './home/lock.ts';
import type { Paths } from './paths.ts';

const HEADER = '# claw secrets, format 1: NAME=value lines. Change them with `claw secret`.\n';
/** Masking a shorter value, such as "ollama", would damage ordinary text. */
const SHORTEST_MASKED = 8;

/** secrets.env and the environment, and the mask for every value that either has given out. */
export class SecretFile implements Secrets {
  readonly #paths: Paths;
  readonly #file: string;
  /** Value to name. A replaced value stays, since it may still be live. */
  readonly #masked = new Map<string, string>();
  #entries: Record<string, string | undefined> = {};
  #stamp = '';

  constructor(paths: Paths) {
    this.#paths = paths;
    this.#file = paths.secrets;
  }

  get(name: string): string | undefined {
    const value = process.env[name] || this.#read()[name] || undefined;
    this.mask(name, value);
    return value;
  }

  set(name: string, value: string | undefined): void {
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      throw new Error('The name of a secret is letters, digits and _, such as OPENAI_API_KEY.');
    }
    editAlone(this.#paths, () => this.#write(name, value));
  }

  #write(name: string, value: string | undefined): void {
    const before = readText(this.#file) ?? HEADER;
    const entry = new RegExp(
      `^[ \\t]*(export )?${name}[ \\t]*=[ \\t]*("[^"]*"|'[^']*'|\`[^\`]*\`)?.*\\n?`,
      'gm',
    );
    const others = before.replace(entry, '').replace(/(?<=[^\n])$/, '\n');
    const { [name]: _, ...kept } = parseEnv(before);

    const wanted = value === undefined ? kept : { ...kept, [name]: value };
    const spellings =
      value === undefined ? [''] : ["'", '"', '`', ''].map((mark) => `${name}=${mark}${value}${mark}\n`);
    const line = spellings.find((candidate) =>
      isDeepStrictEqual({ ...parseEnv(others + candidate) }, wanted),
    );
    if (line === undefined)
      throw new Error(`${this.#file} cannot hold that value. Set ${name} in the environment.`);

    replaceFile(this.#file, others + line);
  }

  names(): string[] {
    return Object.keys(this.#read()).toSorted();
  }

  /** Masks the secrets that config refers to, whether or not a plugin has asked for them yet. */
  maskReferences(config: unknown): void {
    for (const name of referencesIn(config)) this.get(name);
  }

  missing(config: unknown): string[] {
    return referencesIn(config).filter((name) => !this.get(name));
  }

  onlyInEnvironment(config: unknown): string[] {
    return referencesIn(config).filter((name) => process.env[name] && !this.#read()[name]);
  }

  redact(text: string): string {
    this.#read();
    const longestFirst = [...this.#masked].toSorted(([a], [b]) => b.length - a.length);
    return longestFirst.reduce(
      (result, [value, name]) => result.replaceAll(value, () => `[secret ${name}]`),
      text,
    );
  }

  mask(name: string, value: string | undefined): void {
    if (value && value.length >= SHORTEST_MASKED) this.#masked.set(value, name);
  }

  #read(): Record<string, string | undefined> {
    const stats = statSync(this.#file, { throwIfNoEntry: false });
    const stamp = `${stats?.ino} ${stats?.mtimeMs} ${stats?.size}`;
    if (stamp !== this.#stamp) {
      this.#stamp = stamp;
      this.#entries = parseEnv(readText(this.#file) ?? '');
      for (const [name, value] of Object.entries(this.#entries)) this.mask(name, value);
    }
    return this.#entries;
  }
}

function referencesIn(config: unknown): string[] {
  if (typeof config !== 'object' || config === null) return [];
  const names = Object.entries(config).flatMap(([key, value]) =>
    key.endsWith('Env') && typeof value === 'string' ? value : referencesIn(value),
  );
  return [...new Set(names)];
}
