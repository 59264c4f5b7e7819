import { lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync, watch, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { tryRealPath } from './programs.ts';

/** Only what exists can be mounted on, so a missing path gets an empty placeholder while commands run. */
export class Placeholders {
  readonly #made: string[] = [];
  #holders = 0;

  /** Returns the release. Removing a placeholder would undo its mount, so they stay until the last one. */
  hold(): () => void {
    this.#holders++;
    return () => {
      if (--this.#holders === 0) this.#made.splice(0).toReversed().forEach(removeIfEmpty);
    };
  }

  make(path: string, folder: boolean): void {
    if (inodeOf(path) !== undefined) return;
    this.make(dirname(path), true);
    if (folder) mkdirSync(path, { mode: 0o700 });
    else writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
    this.#made.push(path);
  }
}

/**
 * A mount is lost when its file is replaced from outside, as many editors do when they save. This calls
 * `onReplaced` when that happens. Returns the undo.
 */
export function watchForReplacement(paths: string[], onReplaced: (path: string) => void): () => void {
  const inodes = new Map(paths.map((path) => [path, inodeOf(path)]));
  const watchers = [...Map.groupBy(paths, (path) => dirname(path))].map(([folder, guarded]) =>
    watch(folder, { persistent: false }, (_event, name) => {
      const path = guarded.find((each) => basename(each) === name);
      if (path && inodeOf(path) !== inodes.get(path)) onReplaced(path);
    }).on('error', () => onReplaced(folder)),
  );
  return () => watchers.forEach((watcher) => watcher.close());
}

function inodeOf(path: string): number | undefined {
  return lstatSync(path, { throwIfNoEntry: false })?.ino;
}

function removeIfEmpty(path: string): void {
  if (tryRealPath(path) !== path) return;
  const stats = lstatSync(path);
  if (stats.isFile() && stats.size === 0) rmSync(path);
  if (stats.isDirectory() && readdirSync(path).length === 0) rmdirSync(path);
}
