import { basename, dirname, join } from 'node:path';
import { isInside, messageOf } from '@claw/core/lib';
import { type WritableArea, canWrite, isInsideAny, findWritableRoots } from './writable-area.ts';
import {
  type FilePart,
  splitIntoParts,
  computeDigest,
  type FoundFile,
  commentOutLines,
} from './file-parts.ts';
import {
  type FileCopy,
  resolvePath,
  resolveStraightPath,
  moveFolderUp,
  replaceAtomically,
  setAside,
  tryStats,
  tryReadText,
} from './files.ts';
import { digestInstructions, MAX_INSTRUCTION_BYTES, type InstructionChange } from './instructions.ts';
import { listFoldersAbove, type AutorunKind, AutorunFinder } from './autorun.ts';
import type { FolderIndex } from './folder-index.ts';

const MAX_TRIES = 5;

/** What was there before the commands that are running. All paths and texts are strings of bytes. */
export interface AutorunBaseline {
  /** The digests of the parts that may stand, and of the paths of git's settings files. */
  accepted: Record<string, true>;
  copies: Record<string, FileCopy>;
  /** The digest of each project's instructions. */
  instructions: Record<string, string>;
}

export interface DisabledFile {
  path: string;
  /** Where it is now, if it was moved. */
  keptAs?: string;
  /** The settings that became comments, if it was not. */
  keys?: string[];
  /** The owner's own version is back in its place. */
  restored?: boolean;
  /** Why it is still there. */
  problem?: string;
}

export interface ScanResult {
  disabled: DisabledFile[];
  instructions: InstructionChange[];
  /** The folders that git keeps repositories in. */
  repositories: string[];
}

export interface ScanScope {
  /** Where commands have been running. What is new there is theirs. */
  judged: WritableArea[];
  /** Where one is about to. What is there is the owner's. */
  noted?: WritableArea;
  /** Files that the owner has approved a change to. */
  approved?(): string[];
  /** A command has ended, so a rebase that is unfinished has been left so. */
  ended?: boolean;
  standIns: string;
}

/** Notes in `baseline` what runs by itself, and disables what commands have added to that. */
export async function scanForAutorun(
  tree: FolderIndex,
  baseline: AutorunBaseline,
  scope: ScanScope,
): Promise<ScanResult> {
  const inspection = new AutorunScan(baseline, scope);
  using opened = new DisposableStack();
  let scan = await tree.scan(inspection.areas, opened);
  while (inspection.liftDeepFolders(scan.tooDeep)) scan = await tree.scan(inspection.areas, opened);
  return inspection.run(scan.autorunNames);
}

class AutorunScan {
  readonly areas: WritableArea[];
  readonly #roots: string[];
  readonly #baseline: AutorunBaseline;
  readonly #scope: ScanScope;
  readonly #outcome: ScanResult = { disabled: [], instructions: [], repositories: [] };

  constructor(baseline: AutorunBaseline, scope: ScanScope) {
    this.#baseline = baseline;
    this.#scope = scope;
    this.areas = [...scope.judged, ...(scope.noted ? [scope.noted] : [])];
    this.#roots = findWritableRoots(this.areas);
  }

  run(autorunNames: Map<string, string[]>): ScanResult {
    const finder = new AutorunFinder(
      (folder, way, kind) => this.#visit(folder, way, kind),
      (folder, way) => this.#enter(folder, way),
    );
    finder.inHome();
    // The hooks of a repository further up may lie in a granted folder.
    for (const folder of new Set(this.#roots.flatMap(listFoldersAbove))) finder.inFolder(folder, ['.git']);
    for (const [folder, names] of autorunNames) finder.inFolder(folder, names);
    return { ...this.#outcome, repositories: [...finder.repositories.keys()] };
  }

  /** Brings up the folders that lie too deep to be looked into. Returns whether there were any. */
  liftDeepFolders(folders: string[]): boolean {
    const lifted = folders
      .filter((path) => this.#isJudged(path))
      .filter((path) => {
        const root = this.#roots.findLast((each) => isInside(each, path))!;
        return this.#disable(path, () => ({ keptAs: moveFolderUp(path, root) }));
      });
    return lifted.length > 0;
  }

  #isJudged(path: string): boolean {
    return canWrite(this.#scope.judged, path) && !this.#scope.approved?.().includes(path);
  }

  /** Returns the real path of what is at the end of a way, once the links on it have been judged. */
  #enter(folder: string, way: string): string | undefined {
    const path = resolvePath(folder, way, (link, target) => {
      // From another folder, the same link may lead to where nothing is inspected.
      const end = resolvePath(dirname(link), target);
      const inside = { digest: computeDigest('link', basename(link), target), harmless: false };
      const exactly = { digest: computeDigest('link', basename(link), target, end), harmless: false };
      const part = end && isInsideAny(this.#roots, end) ? inside : exactly;
      if (this.#findRefused(link, [part]).length > 0) return !this.#setAside(link);
      this.#accept(link, [inside, exactly], { target });
      return true;
    });
    return path && tryStats(path) ? path : undefined;
  }

  #visit(folder: string, way: string, kind: AutorunKind, tries = MAX_TRIES): string | undefined {
    if (kind.is === 'instructions') this.#noteInstructions(folder, way);
    if (kind.is === 'instructions' || this.#isHarmlessLink(folder, way, kind)) return undefined;
    const path = this.#enter(folder, way);
    const stats = path && isInsideAny(this.#roots, path) && tryStats(path);
    if (!stats || (kind.is === 'steps' && !this.#scope.ended && this.#isJudged(path))) return path;

    const found: FoundFile = { path, entry: join(folder, way), stats, text: tryReadText(path) };
    // It may be half way through being copied, and runs nothing yet.
    if (found.text === '' && !this.#scope.ended && this.#isJudged(path)) return path;
    const isInspected = (target: string): boolean => canWrite(this.areas, target);
    const presence = computeDigest('settings', path);
    if (!this.#isJudged(path) && kind.is === 'settings') this.#baseline.accepted[presence] = true;
    const wasThere = !!this.#baseline.accepted[presence];
    const parts = splitIntoParts(found, kind, { isInspected, wasThere, standIns: this.#scope.standIns });
    const refused = this.#findRefused(path, parts);
    if (refused.length === 0) {
      this.#accept(path, parts, this.#breakHardLinks(found));
      return path;
    }
    // What was put back is judged too, since a path in it may lead elsewhere by now.
    const again = tries > 0 && this.#refuse(found, refused);
    return again ? this.#visit(folder, way, kind, tries - 1) : undefined;
  }

  /** Projects often link their editor's folder to another of their own. That is judged once something in it would run. */
  #isHarmlessLink(folder: string, way: string, kind: AutorunKind): boolean {
    if (kind.is !== 'program' || !kind.when || !this.#isJudged(folder)) return false;
    const path = resolveStraightPath(folder, way, (link) => isInside(link, join(folder, way)));
    if (!path || path === join(folder, way) || !isInside(folder, path)) return false;
    const text = tryStats(path) ? tryReadText(path) : '';
    return text !== undefined && !kind.when.test(text);
  }

  #findRefused(path: string, parts: FilePart[]): FilePart[] {
    if (!this.#isJudged(path)) return [];
    return parts.filter(({ harmless, digest }) => !harmless && !this.#baseline.accepted[digest]);
  }

  #accept(path: string, parts: FilePart[], copy: FileCopy | undefined): void {
    if (!isInsideAny(this.#roots, path)) return;
    for (const { digest } of parts) this.#baseline.accepted[digest] = true;
    if (copy && !(this.#isJudged(path) && this.#baseline.copies[path])) this.#baseline.copies[path] = copy;
  }

  /** The owner's version, which is put back only once. */
  #ownersVersion(path: string): FileCopy | undefined {
    return this.#outcome.disabled.some((each) => each.path === path)
      ? undefined
      : this.#baseline.copies[path];
  }

  /** Returns whether the file has changed. */
  #refuse({ path, stats, text }: FoundFile, refused: FilePart[]): boolean {
    const lines = refused.flatMap(({ line }) => line ?? []);
    if (text === undefined || lines.length < refused.length) return this.#setAside(path);
    const earlier = this.#ownersVersion(path);
    const mended = commentOutLines(text, lines, earlier && 'text' in earlier ? earlier.text : '');
    try {
      // Git may have saved another setting meanwhile, which must not be lost.
      if (!replaceAtomically(path, { text: mended, mode: stats.mode & 0o777, names: 1 }, text)) return true;
    } catch {
      // Renaming works even on a full disk.
      return this.#setAside(path);
    }
    this.#outcome.disabled.push({ path, keys: [...new Set(lines.map(({ key }) => key))] });
    return true;
  }

  #setAside(path: string): boolean {
    const earlier = this.#ownersVersion(path);
    const restored = !!earlier && !isSame(path, earlier);
    return this.#disable(path, () => {
      const keptAs = setAside(path);
      if (restored) replaceAtomically(path, earlier);
      return { keptAs, restored };
    });
  }

  #disable(path: string, action: () => Omit<DisabledFile, 'path'>): boolean {
    try {
      this.#outcome.disabled.push({ path, ...action() });
      return true;
    } catch (error) {
      if (tryStats(path)) this.#outcome.disabled.push({ path, problem: messageOf(error) });
      return false;
    }
  }

  /** Under a second name, a file tool could change it later, and would not know to ask. */
  #breakHardLinks({ path, stats, text }: Omit<FoundFile, 'entry'>): FileCopy | undefined {
    if (text === undefined) return undefined;
    const copy = { text, mode: stats.mode & 0o777, names: stats.nlink };
    const earlier = this.#baseline.copies[path];
    if (copy.names <= (earlier && 'names' in earlier ? earlier.names : 1) || !this.#isJudged(path))
      return copy;
    try {
      replaceAtomically(path, copy);
    } catch {
      this.#setAside(path);
    }
    return { ...copy, names: 1 };
  }

  #noteInstructions(folder: string, name: string): void {
    const [path, real] = [join(folder, name), resolvePath(folder, name)];
    const stats = real && tryStats(real);
    if (!stats || !isInsideAny(this.#roots, path)) return;
    const text = stats.nlink > 1 ? tryReadText(real) : undefined;
    if (text !== undefined) this.#accept(real, [], this.#breakHardLinks({ path: real, stats, text }));
    const before = this.#baseline.instructions[path];
    const after = digestInstructions(tryReadText(real, MAX_INSTRUCTION_BYTES) ?? '');
    this.#baseline.instructions[path] = after;
    if (before === after || !this.#isJudged(path) || this.#scope.approved?.().includes(real)) return;
    const exposed = canWrite(
      this.#scope.judged.filter((area) => area.exposed),
      path,
    );
    this.#outcome.instructions.push({ path, before, after, exposed });
  }
}

function isSame(path: string, copy: FileCopy): boolean {
  return 'text' in copy && copy.text === tryReadText(path) && copy.mode === (tryStats(path)!.mode & 0o777);
}
