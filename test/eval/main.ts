// npm run eval [-- --base-url URL --model ID [--api-key-env NAME]] [--only a,b,c] [--list] [--json]
import { parseArgs } from 'node:util';
import { configuredModel, modelAtServer } from './model-choice.ts';
import { jsonReport, markdownReport } from './report.ts';
import { type Result, runTask } from './run-task.ts';
import type { Task } from './task.ts';
import { TASKS } from './tasks/index.ts';

function taskNamed(name: string): Task {
  const task = TASKS.find((each) => each.name === name.trim());
  if (!task) throw new Error(`There is no task "${name}". --list shows them.`);
  return task;
}

async function evaluate(signal: AbortSignal): Promise<void> {
  const { values: options } = parseArgs({
    options: {
      'base-url': { type: 'string' },
      model: { type: 'string' },
      'api-key-env': { type: 'string' },
      only: { type: 'string' },
      list: { type: 'boolean' },
      json: { type: 'boolean' },
    },
  });
  const tasks = options.only?.split(',').map(taskNamed) ?? TASKS;
  if (options.list) {
    const listed = tasks.map(({ name, messages }) => ({ name, messages }));
    return console.log(
      options.json ? JSON.stringify(listed, null, 2) : tasks.map(({ name }) => name).join('\n'),
    );
  }

  const { 'base-url': baseUrl, 'api-key-env': apiKeyEnv } = options;
  if (baseUrl && !options.model) throw new Error('--base-url needs --model.');
  if (apiKeyEnv && !baseUrl) throw new Error('--api-key-env needs --base-url.');
  const choice = baseUrl ? modelAtServer(baseUrl, options.model!, apiKeyEnv) : configuredModel(options.model);

  const results: Result[] = [];
  try {
    for (const task of tasks) {
      signal.throwIfAborted();
      process.stderr.write(`${results.length + 1}/${tasks.length} ${task.name}: `);
      const result = await runTask(task, choice, { signal });
      console.error(result.passed ? 'passed' : 'failed', result.problem ?? '');
      results.push(result);
    }
  } finally {
    // What was paid for is reported even if the run is cut short.
    const report = options.json ? jsonReport : markdownReport;
    console.log(report(choice.settings.model, results));
  }
}

// A fresh home holds the key, so an interrupted run still removes it.
const interrupted = new AbortController();
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupted.abort());
try {
  await evaluate(interrupted.signal);
} catch (error) {
  console.error(interrupted.signal.aborted ? 'Interrupted.' : error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
