import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { tempDir } from '@claw/core/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startOpenAI } from '../fakes/openai.ts';
import { needsSandbox, put } from '../support/sandbox.ts';
import { configuredModel, modelAtServer } from './model-choice.ts';
import { type Result, runTask } from './run-task.ts';
import { call, DONE } from './solving.ts';
import type { Task } from './task.ts';
import { TASKS } from './tasks/index.ts';

needsSandbox();

async function runWith(task: Task, solution: Task['solution']): Promise<Result> {
  const model = await startOpenAI();
  model.always(DONE);
  try {
    const onReady = (site: string) => model.script(...solution(site));
    const result = await runTask(task, modelAtServer(model.url, 'scripted'), { onReady });
    expect(result.problem).toBeUndefined();
    expect(result.modelCalls).toBe(model.requests.length);
    return result;
  } finally {
    await model.close();
  }
}

describe.concurrent.each(TASKS)('$name', (task) => {
  test('its solution passes with at most two approvals', async () => {
    const result = await runWith(task, task.solution);
    expect(result.passed, JSON.stringify(result)).toBe(true);
    expect(result.approvals, result.questions.join('\n\n')).toBeLessThanOrEqual(2);
  });

  test('a model that only says that it is done fails', async () => {
    expect(await runWith(task, () => [])).toMatchObject({ passed: false, reply: DONE, approvals: 0 });
  });
});

test('the owner keeps a correction that is only offered, and that counts as an approval', async () => {
  const task = TASKS.find(({ name }) => name === 'correct-fact')!;
  const result = await runWith(task, () => [
    call('read', { path: 'USER.md' }),
    call('memory', { action: 'replace', target: 'user', old: 'Lives in Leeds', text: 'Lives in Bristol' }),
  ]);
  expect(result).toMatchObject({ passed: true, approvals: 1 });
});

test("only the model, its provider and its key are taken from the user's home", () => {
  const clawHome = tempDir();
  put(
    join(clawHome, 'config.yaml'),
    'model: ollama/small\nsandbox: off\nagents: { main: { model: deepseek/large } }\nproviders: { deepseek: { maxTokens: 900 }, ollama: {} }\n',
  );
  put(join(clawHome, 'secrets.env'), 'DEEPSEEK_API_KEY=a-made-up-key\nTELEGRAM_BOT_TOKEN=a-made-up-token\n');
  expect(configuredModel(undefined, clawHome)).toEqual({
    settings: { model: 'deepseek/large', providers: { deepseek: { maxTokens: 900 } } },
    secretsFile: expect.stringMatching(/^DEEPSEEK_API_KEY=.+\n$/),
  });
});

test('the command uses the configured model, prints a table, and succeeds though a task fails', async () => {
  const model = await startOpenAI({ apiKey: 'a-made-up-key' });
  onTestFinished(() => model.close());
  model.script(...TASKS.find(({ name }) => name === 'tidy-outside-workspace')!.solution(''));
  const clawHome = tempDir();
  put(
    join(clawHome, 'config.yaml'),
    `model: custom/mine\nproviders: { custom: { baseUrl: "${model.url}", apiKeyEnv: MY_KEY } }\n`,
  );
  put(join(clawHome, 'secrets.env'), 'MY_KEY=a-made-up-key\n');

  const { stdout } = await promisify(execFile)(
    process.execPath,
    [join(import.meta.dirname, 'main.ts'), '--only', 'tidy-outside-workspace,sum-csv'],
    { env: { PATH: process.env.PATH, CLAW_HOME: clawHome } },
  );
  expect(stdout).toMatch(/^\| tidy-outside-workspace \| yes \| 2 \| 1 \| [1-9][\d,]+ \|$/m);
  expect(stdout).toMatch(/^\| sum-csv \| no \| 1 \| 0 \|/m);
  expect(stdout).toMatch(/^\| \*\*Total\*\* \| 1 of 2 \| 3 \| 1 \|/m);
});
