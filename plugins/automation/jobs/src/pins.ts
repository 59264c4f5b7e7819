import { hash } from 'node:crypto';
import { readFileSync, type Stats, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Turn } from '@claw/core';
import { clip, expandHome, interpreterFor, isInside } from '@claw/core/lib';
import type { Job, Pin, Script } from './contract.ts';
import type { JobsContext } from './context.ts';
import { conversationOfRuns, ownConversationId } from './input.ts';

const INTERPRETER = /^((ba|da|z)?sh|node|deno|bun|python[\d.]*|perl|ruby|php)$/;
const MAX_SHOWN_CHARS = 3000;

/** Holds each job to the code that it was set up with, so that changing a file cannot change a job. */
export class Pins {
  readonly #ctx: JobsContext;

  constructor(ctx: JobsContext) {
    this.#ctx = ctx;
  }

  async of(job: Job, alsoWritable: string[] = []): Promise<Pin[]> {
    const script = job.run.script as Script | undefined;
    return script ? this.#codeOf(script, conversationOfRuns(this.#ctx, job).workspace, alsoWritable) : [];
  }

  save(job: Job, pins: Pin[]): void {
    for (const pin of pins) this.#save(ownConversationId(job), pin);
  }

  /** Resolves once all the code is as it was pinned, or the owner has accepted it as it is now. */
  async check(turn: Turn, script: Script): Promise<void> {
    const policy = this.#ctx.use('policy');
    const store = this.#ctx.use('store');
    const { id, workspace } = turn.conversation;
    for (const code of await this.#codeOf(script, workspace)) {
      const sql = 'SELECT digest FROM jobs_pins WHERE conversation = ? AND path = ?';
      const pinned = store.get<{ digest: string }>(sql, id, store.toJson(code.path));
      if (pinned?.digest === code.digest) continue;
      if (pinned) {
        const actor = { turn, signal: turn.signal, rights: await policy.rights(turn), exposed: true };
        const reason = 'It has changed since its job was set up.';
        await policy.confirm(actor, { action: 'run this script', reason, detail: code.shown, lasting: true });
      }
      this.#save(id, code);
      // It may have changed again while the owner was asked.
      if (pinned) return this.check(turn, script);
    }
  }

  /** The programs and scripts that it names, as opposed to its data, where an agent can write them. */
  async #codeOf({ argv, cwd }: Script, workspace: string, alsoWritable: string[] = []): Promise<Pin[]> {
    const folder = cwd ?? workspace;
    // A path may be a whole argument, or a part of one, as in `--require=PATH` or `sh -c "python PATH"`.
    const words = [...argv, ...argv.flatMap((word) => word.split(/[\s=;&|<>()'"]+/))];
    const named = words.filter((word, index) => {
      if (word.startsWith('-')) return false;
      const isProgram = index === 0 && word.includes('/');
      const followsInterpreter = INTERPRETER.test(basename(words[index - 1] ?? ''));
      const isExecutable = ((statsOf(resolve(folder, word))?.mode ?? 0) & 0o100) !== 0;
      return isProgram || followsInterpreter || isExecutable || interpreterFor(word).length > 0;
    });
    const writable = await this.#ctx.use('policy').writableFolders();
    const paths = new Set(named.map((word) => resolve(folder, expandHome(word))));
    return [...paths]
      .filter(
        (path) => writable.namedBy({ argv: [path] }) || alsoWritable.some((each) => isInside(each, path)),
      )
      .flatMap((path) => readPin(path) ?? []);
  }

  #save(conversation: string, { path, digest }: Omit<Pin, 'shown'>): void {
    const store = this.#ctx.use('store');
    store.run('INSERT OR REPLACE INTO jobs_pins VALUES (?, ?, ?)', conversation, store.toJson(path), digest);
  }
}

/** A file that is missing is pinned as an empty one. */
function readPin(path: string): Pin | undefined {
  const stats = statsOf(path);
  if (stats && !stats.isFile()) return undefined;
  const bytes = stats ? readFileSync(path) : Buffer.alloc(0);
  const text = bytes.includes(0) ? '(a program)' : clip(bytes.toString(), MAX_SHOWN_CHARS) || '(missing)';
  return { path, digest: hash('sha256', bytes), shown: `${path}:\n${text}` };
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    // Most words are not paths.
    return undefined;
  }
}
