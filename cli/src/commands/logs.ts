import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { readText } from '@claw/core/lib';
import { describeEntry, type LogEntry, logFiles } from '../log.ts';
import type { HostCommand } from './command.ts';

const LEVELS = ['info', 'warn', 'error'];

export const logs: HostCommand = async ({ options, print, warn }, { profile: { paths } }) => {
  const { lines, follow, json, level, plugin } = options;
  const isWanted = (entry: LogEntry): boolean =>
    LEVELS.indexOf(entry.level) >= LEVELS.indexOf(String(level)) && (!plugin || entry.plugin === plugin);
  const entriesIn = (text = ''): LogEntry[] => text.split('\n').flatMap(parse).filter(isWanted);
  const show = (entry: LogEntry): void => print(json ? JSON.stringify(entry) : describeEntry(entry));

  const current = readText(paths.log) ?? '';
  let latest = entriesIn(current);
  for (const file of logFiles(paths.log).toReversed().slice(1)) {
    if (latest.length < Number(lines)) latest = [...entriesIn(readText(file)), ...latest];
  }
  latest.slice(-Number(lines)).forEach(show);
  if (!follow) return latest.length === 0 ? warn('Nothing has been logged yet.') : undefined;

  const from = `+${Buffer.byteLength(current) + 1}`;
  const tail = spawn('tail', ['-F', '-c', from, paths.log], { stdio: ['ignore', 'pipe', 'ignore'] });
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => tail.kill());
  for await (const line of createInterface(tail.stdout)) entriesIn(line).forEach(show);
};

/** A full disk or a power cut can leave half a line. */
function parse(line: string): LogEntry[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}
