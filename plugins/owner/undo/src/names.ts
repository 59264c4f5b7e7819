import { homedir } from 'node:os';
import { dirname, relative } from 'node:path';
import { clip, isInside, plural } from '@claw/core/lib';
import { type BytePath, fromBytePath } from '@claw/core/lib/system';

const MAX_NAME_CHARS = 200;

export interface NamedPath {
  path: BytePath;
  isFolder: boolean;
  detail?: string;
}

/** A path as the owner knows it, on one line. */
export function displayPath(bytes: BytePath, workspace: string): string {
  const path = fromBytePath(bytes);
  const fromHome = isInside(homedir(), path) ? `~/${relative(homedir(), path)}` : path;
  const name = (isInside(workspace, path) && relative(workspace, path)) || fromHome;
  const visible = name.replaceAll(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}`]/gu,
    (mark) => `\\u{${mark.codePointAt(0)!.toString(16)}}`,
  );
  return clip(visible, MAX_NAME_CHARS);
}

/** One name for each item, where a folder stands for the items in it. */
export function displayPaths(items: NamedPath[], workspace: string, maxNames: number, quote = ''): string[] {
  const tops = new Map<BytePath, NamedPath & { files: number }>();
  const topOf = new Map<BytePath, NamedPath & { files: number }>();
  for (const item of items.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    const holder = topOf.get(dirname(item.path));
    const top = holder ?? { ...item, files: 0 };
    if (!holder) tops.set(item.path, top);
    if (item.isFolder) topOf.set(item.path, top);
    else if (holder) holder.files++;
  }
  const names = [...tops.values()].slice(0, maxNames).map(({ path, isFolder, files, detail }) => {
    const note = detail ?? (files > 0 ? plural(files, 'file') : '');
    return `${quote}${displayPath(path, workspace)}${isFolder ? '/' : ''}${quote}${note && ` (${note})`}`;
  });
  return tops.size > maxNames ? [...names, `${tops.size - maxNames} more`] : names;
}
