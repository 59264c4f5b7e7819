import type { Reply } from '../fakes/openai.ts';

export const DONE = 'Done.';

export function call(tool: string, args: object): Reply {
  return [[tool, args]];
}

export function shell(command: string, more: object = {}): Reply {
  return call('shell', { command, ...more });
}

/** Answers with a fact only if claw has put it before the model, so that a solution cannot pass on a broken tool. */
export function tellWhatMatches(fact: RegExp): Reply {
  return ({ messages }) => {
    const given = messages.filter(({ role }) => role !== 'assistant').map(({ content }) => content);
    return fact.exec(JSON.stringify(given))?.[0] ?? 'I found nothing.';
  };
}
