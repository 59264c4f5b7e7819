import type { Result } from './run-task.ts';

function totalOf(results: Result[]) {
  const sum = (field: 'passed' | 'modelCalls' | 'approvals' | 'tokens') =>
    results.reduce((total, result) => total + Number(result[field]), 0);
  return {
    tasks: results.length,
    passed: sum('passed'),
    modelCalls: sum('modelCalls'),
    approvals: sum('approvals'),
    tokens: sum('tokens'),
  };
}

export function jsonReport(model: string, results: Result[]): string {
  return JSON.stringify({ model, results, total: totalOf(results) }, null, 2);
}

export function markdownReport(model: string, results: Result[]): string {
  const total = totalOf(results);
  const countsOf = ({ modelCalls, approvals, tokens }: Result | typeof total) =>
    [modelCalls, approvals, tokens].map((count) => count.toLocaleString('en'));
  const rows = [
    ['Task', 'Passed', 'Model calls', 'Approvals', 'Tokens'],
    ['---', '---', '---:', '---:', '---:'],
    ...results.map((result) => [result.task, result.passed ? 'yes' : 'no', ...countsOf(result)]),
    ['**Total**', `${total.passed} of ${total.tasks}`, ...countsOf(total)],
  ];
  const problems = results.flatMap(({ task, problem }) =>
    problem ? `- ${task}: ${problem.replaceAll(/\s+/g, ' ')}` : [],
  );
  return [`Model: ${model}`, rows.map((cells) => `| ${cells.join(' | ')} |`).join('\n'), problems.join('\n')]
    .filter(Boolean)
    .join('\n\n');
}
