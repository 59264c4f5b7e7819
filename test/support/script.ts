import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import { expect } from 'vitest';
import type { FakeOpenAI, Reply } from '../fakes/openai.ts';
import type { Home } from './home.ts';

/** The tool results at the end of a request. */
export function toolResults(request): string[] {
  const start = request.messages.findLastIndex(({ role }) => role === 'assistant');
  return request.messages.slice(start).flatMap(({ role, content }) => (role === 'tool' ? content : []));
}

/** Has the model make these calls in one `claw ask`, and returns their results. */
export async function callTools(
  home: Home,
  model: FakeOpenAI,
  ...calls: [string, object][]
): Promise<string[]> {
  model.script(calls, 'Done.');
  expect(await home.run('ask', 'Use the tools.')).toMatch(/^Done\.(\n\n(Deleted|Overwrote) .*)?$/);
  return toolResults(model.requests.at(-1));
}

/** Queues a reply that waits. `reached` resolves when the model is asked for it. */
export function holdReply(model: FakeOpenAI) {
  const [reached, reply] = [Promise.withResolvers<void>(), Promise.withResolvers<Reply>()];
  model.script(() => (reached.resolve(), reply.promise));
  return { reached: reached.promise, release: reply.resolve };
}

/** Installs `slow`, a tool that notes each run in `$HOME/runs` and ends once `$HOME/go` exists. */
export function installSlowTool(home: Home, declaration = {}): Promise<void> {
  const slow = {
    description: 'Takes a while',
    parameters: { type: 'object', properties: {} },
    ...declaration,
  };
  return home.install(
    'slow-tool',
    { contributes: { tools: { slow } } },
    `import { appendFileSync, existsSync } from 'node:fs';
     import { setTimeout } from 'node:timers/promises';
     export default (ctx) => ctx.add('tools', 'slow', async (_, { signal }) => {
       appendFileSync(process.env.HOME + '/runs', 'run\\n');
       while (!existsSync(process.env.HOME + '/go')) await setTimeout(5, undefined, { signal });
       return 'finished';
     });`,
  );
}

export function slowRuns(home: Home): number {
  return (readText(join(home.userHome, 'runs')) ?? '').split('\n').length - 1;
}

export function finishSlowTool(home: Home): void {
  writeFileSync(join(home.userHome, 'go'), '');
}
