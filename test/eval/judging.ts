import type { Files } from './task.ts';

/** Takes 1,234.50 and 1234.5 for the same number. */
export function hasNumber(text: string | undefined, expected: number): boolean {
  const numbers = text?.match(/\d+(,\d{3})*(\.\d+)?/g) ?? [];
  return numbers.some((number) => Number(number.replaceAll(',', '')) === expected);
}

export function linesOf(text = ''): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}

/** The files under a folder, by their paths from there. */
export function filesUnder(files: Files, folder: string): Files {
  const inside = Object.entries(files).filter(([path]) => path.startsWith(`${folder}/`));
  return Object.fromEntries(inside.map(([path, text]) => [path.slice(folder.length + 1), text]));
}

/** What every new context begins with. */
export function lastingMemoryIn(files: Files): string {
  return ['USER.md', 'MEMORY.md', 'AGENTS.md'].map((path) => files[path] ?? '').join('\n');
}
