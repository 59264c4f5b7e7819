import { closeSync, fstatSync, readSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { DeployedAgent } from '@claw/fleet';
import { codeOf, decodeText, HOUR_MS, type LocalTime, oneLine, openExactly, plural } from '@claw/core/lib';

export type Contributor = Pick<DeployedAgent, 'displayName' | 'workspace'>;

const FILE = 'cache/morning-brief-ready.txt';
/** @limit One agent's part of the morning brief. */
const MAX_PART_BYTES = 16 * 1024;
/** A file system's clock may be a little ahead. Any more, and a part could stay fresh for ever. */
const SKEW_MS = 60_000;

type Part = { text: string } | { flaw: string };

export function compose({ weekday, day }: LocalTime, agents: Contributor[], freshHours: number): string {
  const sections: string[] = [];
  const leftOut: string[] = [];
  for (const { displayName, workspace } of agents) {
    const [name, part] = [oneLine(displayName, 80), readPart(workspace, freshHours)];
    if ('text' in part) sections.push(`**${name}**\n\n${part.text}`);
    else leftOut.push(`${name} (${part.flaw})`);
  }
  // It comes before the parts, so that none of them can hide it or pose as it.
  const gaps = leftOut.length > 0 ? [`Left out: ${leftOut.join(', ')}.`] : [];
  return [`☀️ **Morning brief, ${weekday} ${day}**`, ...gaps, ...sections].join('\n\n');
}

/** The agent can put anything at this path, so only a plain file that is nowhere else is read. */
function readPart(workspace: string, freshHours: number): Part {
  try {
    using open = new DisposableStack();
    const fd = open.adopt(openExactly(join(realpathSync.native(workspace), FILE)), closeSync);
    const { nlink, mtimeMs } = fstatSync(fd);
    const ageMs = Date.now() - mtimeMs;
    if (nlink > 1) return { flaw: 'not a plain file' };
    if (ageMs < -SKEW_MS) return { flaw: 'dated in the future' };
    if (ageMs > freshHours * HOUR_MS) return { flaw: `stale, ${describeAge(ageMs)} old` };
    return readText(fd);
  } catch (error) {
    if (codeOf(error) === 'EACCES') return { flaw: 'unreadable' };
    return { flaw: codeOf(error) === 'ENOENT' ? 'missing' : 'not a plain file' };
  }
}

function readText(fd: number): Part {
  const bytes = Buffer.alloc(MAX_PART_BYTES + 1);
  const length = readSync(fd, bytes);
  if (length > MAX_PART_BYTES) return { flaw: 'over 16 KiB' };
  const text = decodeText(bytes.subarray(0, length)).trim();
  if (text.includes('\0')) return { flaw: 'not UTF-8 text' };
  return text ? { text } : { flaw: 'empty' };
}

function describeAge(ms: number): string {
  const hours = Math.round(ms / HOUR_MS);
  return hours < 48 ? plural(hours, 'hour') : plural(Math.round(hours / 24), 'day');
}
