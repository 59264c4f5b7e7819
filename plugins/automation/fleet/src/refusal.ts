const MAX_PROBLEMS_SHOWN = 20;

/** Throws if there are any `problems`, with one to a line. */
export function refuse(heading: string, problems: string[], fix?: string): void {
  if (problems.length === 0) return;
  const lines = problems.slice(0, MAX_PROBLEMS_SHOWN).map((problem) => `  ${problem}`);
  if (problems.length > MAX_PROBLEMS_SHOWN) lines.push(`  and ${problems.length - MAX_PROBLEMS_SHOWN} more`);
  throw new Error([heading, ...lines, ...(fix ? [fix] : [])].join('\n'));
}
