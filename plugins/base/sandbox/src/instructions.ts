// The project instructions that a command which may have been misled has written. They stay in the project as they
// are, so that git works, and are not followed until the owner says so.
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { readText, replaceFile } from '@claw/core/lib';

/** @limit The size of all the `AGENTS.md` files of a project that the model is given. */
export const MAX_INSTRUCTION_BYTES = 20_000;

export interface InstructionChange {
  /** A string of bytes, as all paths here are. */
  path: string;
  before?: string;
  after: string;
  exposed: boolean;
}

/** By path: the digest of what a command wrote, and of the owner's last version. */
type Marks = Record<string, { written: string; own?: string }>;

/** The digest of their first `MAX_INSTRUCTION_BYTES`, as a string of bytes. */
export function digestInstructions(start: string): string {
  // Every turn in a terminal imports this file, and few need the module.
  return hash('sha256', start, 'base64');
}

export class UnapprovedInstructions {
  readonly #file: string;

  constructor(dataDir: string) {
    this.#file = join(dataDir, 'instructions.json');
  }

  /** A text stays unapproved wherever any command moves it. */
  note(changes: InstructionChange[]): void {
    if (changes.length === 0) return;
    const marks = this.#read();
    const written = new Set(Object.values(marks).map((mark) => mark.written));
    for (const { path, before, after, exposed } of changes) {
      const own = marks[path] ? marks[path].own : before;
      if (after === own) delete marks[path];
      else if (exposed || marks[path] || written.has(after)) marks[path] = { written: after, own };
    }
    this.#write(marks);
  }

  isUnapproved(path: string, digest: string): boolean {
    const marks = this.#read();
    if (marks[path]) return digest !== marks[path].own;
    return Object.values(marks).some(({ written }) => written === digest);
  }

  /** The owner has accepted this text. If a command has written another meanwhile, that stays unapproved. */
  accept(path: string, digest: string, shownOver: string | undefined): void {
    const marks = this.#read();
    const isOvertaken = marks[path] && marks[path].written !== shownOver;
    if (isOvertaken) marks[path]!.own = digest;
    else delete marks[path];
    this.#write(Object.fromEntries(Object.entries(marks).filter(([, { written }]) => written !== digest)));
  }

  /** The digest of what a command last wrote at a path. */
  writtenAt(path: string): string | undefined {
    return this.#read()[path]?.written;
  }

  #read(): Marks {
    return JSON.parse(readText(this.#file) ?? '{}').marks ?? {};
  }

  #write(marks: Marks): void {
    replaceFile(this.#file, JSON.stringify({ version: 1, marks }));
  }
}
