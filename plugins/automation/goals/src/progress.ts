// progress.md: each report is Markdown for people, then the line of JSON that it was made from.
import { fenced, oneLine } from '@claw/core/lib';
import type { GoalFolder } from './goal-folder.ts';

export const PROGRESS = ['baseline', 'advanced', 'unchanged', 'regressed'] as const;
const FILE = 'progress.md';
const LISTS = { completed: 'Completed', evidence: 'Evidence', blockers: 'Blocker', next_steps: 'Next' };

export interface Report extends Partial<Record<keyof typeof LISTS, string[]>> {
  format: 1;
  at: string;
  /** Of the goal. */
  version: number;
  progress: (typeof PROGRESS)[number];
  summary: string;
}

export function readReports(folder: GoalFolder): Report[] {
  const text = folder.read(FILE) ?? '';
  const reports = parse(text);
  if (reports) return reports;
  throw new Error(`${folder.path}/${FILE} was changed by hand. Restore it, or move it aside to start anew.`);
}

export function appendReport(folder: GoalFolder, report: Report): void {
  const earlier = readReports(folder);
  if ((report.progress === 'baseline') !== (earlier.length === 0))
    throw new Error('The first report, and only the first, has the progress "baseline".');
  folder.write(FILE, render([...earlier, report]));
}

/** Nothing, unless the text is just what its reports would be written as. */
function parse(text: string): Report[] | undefined {
  const lines = (whole: string): string[] =>
    whole
      .split('\n')
      .map((line) => line.trimEnd())
      .filter(Boolean);
  try {
    const reports: Report[] = lines(text).flatMap((line) =>
      line.startsWith('{"format":1,') ? JSON.parse(line) : [],
    );
    return lines(render(reports)).join('\n') === lines(text).join('\n') ? reports : undefined;
  } catch {
    return undefined;
  }
}

function render(reports: Report[]): string {
  const sections = reports.map((report) => {
    const item = (label: string, text: string): string => `- ${label}: ${oneLine(text)}`;
    const lists = Object.entries(LISTS).flatMap(([key, label]) =>
      (report[key as keyof typeof LISTS] ?? []).map((text) => item(label, text)),
    );
    const body = [item('Summary', report.summary), ...lists].join('\n');
    return `## ${report.at}: ${report.progress}\n\n${body}\n\n${fenced(JSON.stringify(report), 'json')}\n`;
  });
  return sections.join('\n');
}
