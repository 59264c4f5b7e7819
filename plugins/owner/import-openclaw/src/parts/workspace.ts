import { isUtf8 } from 'node:buffer';
import { existsSync, lstatSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { MemoryBudget } from '@claw/core';
import { isInside, plural, readText, unlessMissing, withoutComments } from '@claw/core/lib';
import { MAX_FILE_CHARACTERS } from '@claw/core/lib/conversation';
import { digest, type ImportPlan } from '../plan.ts';
import { isFolder, namesIn } from '../source/files.ts';
import type { Agent } from '../source/home.ts';
import { checklistOf } from '../source/jobs.ts';
import type { Target } from '../target.ts';
import { copy, isTaken, sizesAt, write } from './copy.ts';
import type { HistoryImport } from './history.ts';

/** Where OpenClaw's version goes when claw has a file of that name. */
const ASIDE = 'from-openclaw';
const STANDING = /^(SOUL|IDENTITY|AGENTS|TOOLS|HEARTBEAT|CRONS|USER|MEMORY)\.md$/i;
/** Skills are imported one by one, and the others are OpenClaw's own records. */
const NOT_FILES = /^(skills|\.agents|\.clawd?hub|\.openclaw|\.DS_Store)$/i;
const LEFT: Record<string, string> = {
  '.git': "the workspace's own git history stays with OpenClaw.",
  'BOOTSTRAP.md': "it is OpenClaw's first-run ritual.",
  'BOOT.md': 'claw runs nothing at start.',
};
/** A version of these that is put aside goes among the memories, where a search finds it. */
const NOTES = ['USER.md', 'MEMORY.md'];
/** How the notes that OpenClaw writes at /new name their session. */
const SUMMARY = /^# Session:.*\s+- \*\*Session Key\*\*: (\S+)\s+- \*\*Session ID\*\*: (\S+)/;

/** Plans the files of one agent. */
export class Workspace {
  readonly #plan: ImportPlan;
  readonly #target: Target;
  readonly #agent: Agent;
  readonly #past: HistoryImport;
  readonly #home: string;
  readonly #planned = new Set<string>();
  #budgets: MemoryBudget[] = [];

  constructor(plan: ImportPlan, target: Target, agent: Agent, past: HistoryImport) {
    this.#plan = plan;
    this.#target = target;
    this.#agent = agent;
    this.#past = past;
    this.#home = plan.ctx.use('host').agentDir(agent.name);
  }

  async plan(): Promise<void> {
    const { id, name, workspace } = this.#agent;
    this.#budgets = await this.#plan.ask('budgets', name);
    if (!existsSync(this.#home)) {
      const text = `${name}: a new agent${id === name ? '' : `, which OpenClaw calls ${id}`}`;
      this.#plan.add({
        topic: 'Workspaces',
        key: `agent ${name}`,
        text,
        take: () => this.#plan.claw('agent', 'new', name, '--if-missing'),
      });
    }
    if (!isFolder(workspace)) this.#plan.leave(`The workspace of ${id}`, `${workspace} is not there.`);
    else if (isFolder(this.#home) && realpathSync(this.#home) === realpathSync(workspace))
      throw new Error(
        `${this.#home} is OpenClaw's own workspace, which an import never changes. Remove the link.`,
      );
    const checklist = checklistOf(this.#plan.source, id);
    if (checklist) this.#standing('HEARTBEAT.md', Buffer.from(checklist));

    for (const entry of namesIn(workspace).filter((each) => !NOT_FILES.test(each))) {
      const path = join(workspace, entry);
      if (Object.hasOwn(LEFT, entry)) this.#plan.leave(path, LEFT[entry]!);
      else if (STANDING.test(entry) && existsSync(path))
        this.#standing(`${entry.slice(0, -3).toUpperCase()}.md`, readFileSync(path));
      else if (/^memor(y|ies)$/i.test(entry) && isFolder(path)) this.#memories(realpathSync(path));
      else this.#other(entry, path);
    }
  }

  #standing(name: string, bytes: Buffer): void {
    const aside = NOTES.includes(name) ? `memories/${ASIDE}/${name}` : `${ASIDE}/${name}`;
    if (this.#note(name, aside, bytes, name) !== name) return;

    const size = Array.from(withoutComments(bytes.toString())).length;
    if (size > MAX_FILE_CHARACTERS) {
      this.#plan.advice.add(
        `The prompt takes the first ${MAX_FILE_CHARACTERS} of the ${size} characters of ${join(this.#home, name)}. Shorten it.`,
      );
    }
    const budget = this.#budgets.find(({ file }) => file === name);
    // A quarter more leaves room for new facts.
    const wanted = Math.min(Math.ceil((size * 1.25) / 100) * 100, MAX_FILE_CHARACTERS);
    if (budget && wanted > budget.characters)
      this.#target.set(['agents', this.#agent.name, budget.setting], wanted);
  }

  #memories(folder: string): void {
    for (const name of sizesAt(folder).keys()) {
      // Hidden files are OpenClaw's indexes.
      if (/(^|\/)\./.test(name)) continue;
      if (lstatSync(join(folder, name)).isSymbolicLink()) {
        this.#plan.leave(join(folder, name), 'it is a link.');
        continue;
      }
      const bytes = readFileSync(join(folder, name));
      const [, key, session] = SUMMARY.exec(new TextDecoder().decode(bytes.subarray(0, 1000))) ?? [];
      if (key && !this.#past.isOwners(session!, key))
        this.#plan.leave(
          join(folder, name),
          'it copies a session in which others may have spoken, so it stays out of your memory.',
        );
      else this.#note(`memories/${name}`, `memories/${ASIDE}/${name}`, bytes, 'notes in memories/');
    }
  }

  /** Plans a file that can reach a prompt, with its secrets masked. Returns where it is or will be. */
  #note(name: string, aside: string, given: Buffer, label: string): string | undefined {
    const bytes = isUtf8(given) ? Buffer.from(this.#masked(given.toString())) : given;
    const keyOf = (content?: Buffer): string =>
      `file ${this.#agent.name} ${name} ${digest(content?.toString('latin1') ?? '')}`;
    const contentAt = (place: string): Buffer | undefined =>
      unlessMissing(() => readFileSync(join(this.#home, place)));
    const present = [name, aside].find((each) => contentAt(each)?.equals(bytes));
    if (present || this.#plan.isDone(keyOf(bytes))) return present;

    // What an earlier import wrote gives way to a newer version, unless it has been edited since.
    const isVacant = (place: string): boolean =>
      this.#isVacant(place) || this.#plan.isDone(keyOf(contentAt(place)));
    const place = [name, aside].find((each) => !this.#planned.has(each) && isVacant(each));
    if (!place)
      return this.#plan.leave(`${name} of ${this.#agent.id}`, `claw has both ${name} and ${aside} already.`);
    if (!bytes.equals(given)) this.#plan.advice.add(`A secret in ${join(this.#home, place)} is masked.`);
    const text = place === name ? label : `${place}, since claw has its own ${name}`;
    this.#add(keyOf(bytes), place, text, isVacant, (to) => write(to, bytes));
    return place;
  }

  /** A secret's name may differ from one run to the next, and the file must not. */
  #masked(text: string): string {
    const masked = this.#plan.redact(text);
    return masked === text ? text : masked.replaceAll(/\[secret [\w-]+\]/g, '[secret]');
  }

  /** A folder is copied whole, and never merged with one of claw's. */
  #other(name: string, path: string): void {
    const { source, ctx } = this.#plan;
    const key = `entry ${this.#agent.name} ${name}`;
    const stats = lstatSync(path);
    if (this.#plan.isDone(key)) return;
    if (!stats.isFile() && !stats.isDirectory())
      return this.#plan.leave(
        path,
        'it is a link or a special file. `claw grant add --folder` opens a folder to the agent.',
      );
    const real = realpathSync(path);
    const workspace = realpathSync(this.#agent.workspace);
    if ([homedir(), source.dir].some((home) => isInside(workspace, realpathSync(home))))
      return this.#plan.leave(
        `The other files in ${workspace}`,
        'it holds a whole home. Copy what the agent should have.',
      );
    const others = source.agents
      .filter((agent) => isFolder(agent.workspace))
      .map((agent) => realpathSync(agent.workspace));
    if (others.includes(real)) return;
    if ([ctx.use('host').home, ...others].some((folder) => isInside(real, folder)))
      return this.#plan.leave(path, "it holds claw's home, or another agent's.");

    const sizes = sizesAt(path);
    const isVacant = (place: string): boolean => this.#isVacant(place);
    const places = [name, `${ASIDE}/${name}`];
    const isSame = (to: string): boolean =>
      isTaken(to) &&
      isDeepStrictEqual(sizesAt(to), sizes) &&
      (stats.isDirectory() || readFileSync(to).equals(readFileSync(path)));
    if (places.some((place) => isSame(join(this.#home, place)))) return;
    const place = places.find(isVacant);
    if (!place) return this.#plan.leave(path, `claw has both ${places.join(' and ')} already.`);
    const mebibytes = (sizes.values().reduce((sum, size) => sum + size, 0) / 2 ** 20).toFixed(1);
    const label = stats.isDirectory() ? `${place}/ (${plural(sizes.size, 'file')}, ${mebibytes} MiB)` : place;
    this.#add(key, place, label, isVacant, (to) => copy(path, to));
  }

  #add(
    key: string,
    place: string,
    label: string,
    isVacant: (place: string) => boolean,
    make: (to: string) => void,
  ): void {
    const take = (): void => {
      if (!isVacant(place)) throw new Error(`${place} has been written meanwhile.`);
      make(join(this.#home, place));
    };
    this.#planned.add(place);
    this.#plan.add({ topic: 'Workspaces', key, text: `${this.#agent.name}: ${label}`, take });
  }

  /** A standing file that is empty, or is still its template, holds nothing of the user's. */
  #isVacant(place: string): boolean {
    const path = join(this.#home, place);
    if (!isTaken(path)) return true;
    const section = this.#plan.ctx.list('sections').find(({ name }) => name === place);
    const template = section?.declaration.template;
    if (!template || !lstatSync(path).isFile()) return false;
    return ['', readText(join(section.packageDir, template))].includes(readText(path));
  }
}
