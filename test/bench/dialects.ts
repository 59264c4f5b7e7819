// How a model takes each step of a day, in each product's own tools.
import type { ChatRequest } from '../fakes/openai.ts';
import type { Call } from './bill.ts';
import type { Step } from './days.ts';

export interface Situation {
  request: ChatRequest;
  site: string;
  /** A tool is looked up once a day. */
  lookedUp: Set<string>;
}

export function clawCalls(step: Step, { request, site, lookedUp }: Situation): Call[] {
  const use = (name: string, args: object): Call[] => {
    if (request.tools!.some((tool) => tool.function.name === name)) return [[name, args]];
    const lookUp: Call[] = lookedUp.has(name) ? [] : [['tools', { query: name }]];
    lookedUp.add(name);
    return [...lookUp, ['tools', { name, arguments: args }]];
  };
  if ('write' in step) return use('write', { path: step.write, content: step.content });
  if ('read' in step) return use('read', { path: step.read });
  if ('run' in step) return use('shell', { command: step.run });
  if ('fetch' in step) return use('web_fetch', { url: `${site}/${step.fetch}` });
  if ('remind' in step) return use('schedule', { text: step.remind, at: 'in 20h' });
  if ('attach' in step) return use('attach', { path: step.attach });

  const made = request.messages.flatMap(({ tool_calls = [] }) => tool_calls);
  const { id } = made.find((call) => call.function.arguments.includes(step.from))!;
  const pointer = request.messages.find(({ tool_call_id }) => tool_call_id === id)!.content as string;
  return [['tools', JSON.parse(/tools (\{.*\})/.exec(pointer)![1]!)]];
}

/** It is spared `tool_describe`, as if a search always showed enough. A file goes with its answer, and takes no call. */
export function openClawCalls(step: Step, { site, lookedUp }: Situation): Call[] {
  const deferred = (id: string, args: object): Call[] => {
    const lookUp: Call[] = lookedUp.has(id) ? [] : [['tool_search', { query: id, limit: 1 }]];
    lookedUp.add(id);
    return [...lookUp, ['tool_call', { id, args }]];
  };
  if ('write' in step) return [['write', { path: step.write, content: step.content }]];
  if ('read' in step) return [['read', { path: step.read }]];
  if ('run' in step) return [['exec', { command: step.run }]];
  if ('fetch' in step) return deferred('web_fetch', { url: `${site}/${step.fetch}` });
  if ('attach' in step) return [];
  if ('needs' in step)
    return step.from.includes('.')
      ? [['read', { path: step.from }]]
      : deferred('web_fetch', { url: `${site}/${step.from}` });
  const job = {
    name: step.remind,
    schedule: { kind: 'at', at: new Date(Date.now() + 20 * 3_600_000).toISOString() },
    sessionTarget: 'main',
    payload: { kind: 'systemEvent', text: step.remind },
  };
  return deferred('automations', { action: 'add', job });
}
