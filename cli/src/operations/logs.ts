import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { readText } from '@claw/core/lib';
import { describeEntry, type LogEntry, logFiles } from '../log.ts';
import type { Paths } from '../paths.ts';
import type { HandlersOf, logOperations } from './declarations.ts';

const LEVELS = ['info', 'warn', 'error'];

export default function operations(paths: Paths): HandlersOf<typeof logOperations> {
  return {
    async 'gateway logs'({ lines, follow, json, level, plugin }, { print, warn }) {
      const isWanted = (entry: LogEntry): boolean =>
        LEVELS.indexOf(entry.level) >= LEVELS.indexOf(level) && (!plugin || entry.plugin === plugin);
      const entriesIn = (text = ''): LogEntry[] => text.split('\n').flatMap(parseLine).filter(isWanted);
      const show = (entry: LogEntry): void => print(json ? JSON.stringify(entry) : describeEntry(entry));

      const current = readText(paths.log) ?? '';
      let latest = entriesIn(current);
      for (const file of logFiles(paths.log).toReversed().slice(1)) {
        if (latest.length < lines) latest = [...entriesIn(readText(file)), ...latest];
      }
      latest.slice(-lines).forEach(show);
      if (follow)
        for await (const line of followFile(paths.log, Buffer.byteLength(current)))
          entriesIn(line).forEach(show);
      else if (latest.length === 0) warn('Nothing has been logged yet.');
    },
  };
}

/** The lines that are written past an offset, across rotations, until the user interrupts. */
function followFile(file: string, offset: number): AsyncIterable<string> {
  const tail = spawn('tail', ['-F', '-c', `+${offset + 1}`, file], { stdio: ['ignore', 'pipe', 'ignore'] });
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => tail.kill());
  return createInterface(tail.stdout);
}

/** A full disk or a power cut can leave half a line. */
function parseLine(line: string): LogEntry[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}
