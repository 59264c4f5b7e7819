import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Log } from '@claw/core';
import { clip, unlessMissing } from '@claw/core/lib';

const FORMAT = 1;
/** @limit The size of one of the log's four files. */
const MAX_LOG_BYTES = 5 * 1024 * 1024;
const OLDER_FILES = 3;
/** @limit The length of a message in the log. */
const MAX_MESSAGE_CHARS = 16_000;

/** One line of the log. */
export interface LogEntry {
  v: number;
  time: string;
  level: keyof Log;
  plugin: string;
  message: string;
}

export interface LogOptions {
  file: string;
  redact(text: string): string;
  /** Also write to stderr, as text. */
  echo: boolean;
}

export function openLog(plugin: string, options: LogOptions): Log {
  const writer = (level: keyof Log) => (text: string) => {
    const message = clip(options.redact(text), MAX_MESSAGE_CHARS);
    const entry: LogEntry = { v: FORMAT, time: new Date().toISOString(), level, plugin, message };
    if (options.echo) process.stderr.write(`${describeEntry(entry)}\n`);
    append(options.file, `${JSON.stringify(entry)}\n`);
  };
  return { info: writer('info'), warn: writer('warn'), error: writer('error') };
}

/** A message may quote a stranger, so it cannot pass for another entry or steer the terminal. */
export function describeEntry({ time, level, plugin, message }: LogEntry): string {
  const text = message.replaceAll(/[^\P{Cc}\n\t]/gu, '').replaceAll('\n', '\n  ');
  return `${time} ${level} ${plugin}: ${text}`;
}

/** The log's files, oldest first. Some may not exist. */
export function logFiles(file: string): string[] {
  return [...Array.from({ length: OLDER_FILES }, (_, index) => `${file}.${OLDER_FILES - index}`), file];
}

function append(file: string, line: string): void {
  try {
    const size = statSync(file, { throwIfNoEntry: false })?.size;
    if (size === undefined) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    else if (size > MAX_LOG_BYTES) rotate(logFiles(file));
    appendFileSync(file, line, { mode: 0o600 });
  } catch {
    // A full disk must not turn the report of one failure into another.
  }
}

function rotate(files: string[]): void {
  for (const [index, newer] of files.slice(1).entries())
    unlessMissing(() => renameSync(newer, files[index]!));
}
