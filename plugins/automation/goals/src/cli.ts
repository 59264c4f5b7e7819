import { setTimeout as sleep } from 'node:timers/promises';
import type { CliRun } from '@claw/core';
import type { Answer } from './view.ts';

const REFRESH_MS = 500;

/** `claw goal`, in the user's own process. */
export async function goalCommand(run: CliRun<{ agent: string; json?: boolean }>): Promise<number> {
  const { agent, json } = run.options;
  const [first = 'status', ...rest] = run.args;
  const action = first.toLowerCase();
  const reads = ['status', 'history', 'watch'].includes(action);
  const ask = (method: string, ...words: string[]): Promise<Answer> =>
    run.call(method, { agent, words: words.join(' ') });
  const read = (...words: string[]): Promise<Answer> => ask('goals.read', ...words, json ? '--json' : '');

  if (action === 'watch') return watch(run, () => read('status'));
  if (json && !reads) throw new Error('--json goes with status, history and watch.');
  const { text, failed } = await (reads ? read(action, ...rest) : ask('goals.change', action, ...rest));
  run.print(text);
  return failed ? 1 : 0;
}

/** Shows the goal until Ctrl-C. A terminal is redrawn, and anything else gets each new view. */
async function watch({ print }: CliRun<object>, read: () => Promise<Answer>): Promise<never> {
  for (let shown = ''; ; await sleep(REFRESH_MS)) {
    const { text } = await read();
    if (text === shown) continue;
    console.clear();
    print(`${(shown = text)}\n`);
  }
}
