import { hash } from 'node:crypto';
import { readFileSync, type Stats, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Context, Errands, Script, TaskInput, Turn } from '@claw/core';
import { clip, interpreterFor } from '@claw/core/lib';
import { fromHome, wordsIn } from './exposure.ts';
import type manifest from './manifest.ts';

const MIGRATIONS = [
  `CREATE TABLE errands_pins (
     conversation TEXT NOT NULL, path TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (conversation, path)
   ) STRICT`,
];
const INTERPRETER = /^((ba|da|z)?sh|node|deno|bun|python[\d.]*|perl|ruby|php)$/;
const MAX_SHOWN = 3000;

interface Code {
  path: string;
  /** Empty for a file that is missing. */
  bytes: Buffer;
}

/** Holds each errand to the code that it was set up with, so that changing a file cannot change a job. */
export class Pins {
  readonly #ctx: Context<typeof manifest>;
  readonly #errands: Errands;

  constructor(ctx: Context<typeof manifest>, errands: Errands) {
    this.#ctx = ctx;
    this.#errands = errands;
    ctx.use('store').migrate('errands', MIGRATIONS);
  }

  pin(input: Omit<TaskInput, 'id'>): string[] {
    const code = this.#codeOf(input);
    for (const each of code) this.#save(input.conversation, each);
    return code.map(describe);
  }

  /** Resolves once all the code is as it was pinned, or the owner has accepted it as it is now. */
  async check(turn: Turn): Promise<void> {
    const policy = this.#ctx.use('policy');
    const input = turn.inputs[0] as TaskInput;
    for (const code of this.#codeOf(input)) {
      const sql = 'SELECT digest FROM errands_pins WHERE conversation = ? AND path = ?';
      const pinned = this.#ctx.use('store').get<{ digest: string }>(sql, input.conversation, code.path);
      if (pinned?.digest === hash('sha256', code.bytes)) continue;
      if (pinned) {
        const actor = { turn, signal: turn.signal, rights: await policy.rights(turn), exposed: true };
        const reason = 'It has changed since its job was set up.';
        await policy.confirm(actor, {
          action: 'run this script',
          reason,
          detail: describe(code),
          lasting: true,
        });
      }
      this.#save(input.conversation, code);
      // It may have changed again while the owner was asked.
      if (pinned) return this.check(turn);
    }
  }

  /** The programs and scripts that it names, as opposed to its data, where an agent can write them. */
  #codeOf({ conversation, data }: Omit<TaskInput, 'id'>): Code[] {
    const { workspace } = this.#ctx.use('history').conversation(conversation)!;
    const { argv = [], cwd = workspace } = data as Partial<Script>;
    const words = wordsIn(argv);
    const named = words.filter(
      (word, index) =>
        !word.startsWith('-') &&
        (interpreterFor(word).length > 0 ||
          INTERPRETER.test(basename(words[index - 1] ?? '')) ||
          ((statsOf(resolve(cwd, word))?.mode ?? 0) & 0o100) !== 0 ||
          (index === 0 && word.includes('/'))),
    );
    const writable = this.#errands.writable();
    return [...new Set(named.map((word) => resolve(cwd, fromHome(word))))]
      .filter((path) => this.#errands.exposure({ argv: [path] }, writable))
      .flatMap((path) => {
        const stats = statsOf(path);
        return stats && !stats.isFile() ? [] : { path, bytes: stats ? readFileSync(path) : Buffer.alloc(0) };
      });
  }

  #save(conversation: string, { path, bytes }: Code): void {
    const sql = 'INSERT OR REPLACE INTO errands_pins VALUES (?, ?, ?)';
    this.#ctx.use('store').run(sql, conversation, path, hash('sha256', bytes));
  }
}

function describe({ path, bytes }: Code): string {
  return `${path}:\n${bytes.includes(0) ? '(a program)' : clip(bytes.toString(), MAX_SHOWN) || '(missing)'}`;
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    // Most words are not paths.
    return undefined;
  }
}
