import { join } from 'node:path';
import { testKernel } from '@claw/core/testing';
import { put } from './sandbox.ts';
import { bundledPlugin } from './plugins.ts';

/** A day in UTC, counted from today. */
export const day = (offset = 0) => new Date(Date.now() + offset * 86_400_000).toISOString().slice(0, 10);

/** The memory service in this process, over these files of the workspace. */
export async function startMemory(files = {}, options = {}) {
  const names = ['store', 'history', 'outbox', 'policy', 'memory'];
  const plugins = names.map((name) => bundledPlugin(name));
  const { kernel, home } = testKernel(plugins, { config: { timeZone: 'UTC' }, ...options });
  const [memory, history, policy] = [
    await kernel.find('memory'),
    await kernel.find('history'),
    await kernel.find('policy'),
  ];
  const owner = history.open({ id: 'main/owner', agent: 'main', audience: 'private' });
  const write = (path, text) => put(join(owner.workspace, path), text);
  for (const [path, text] of Object.entries(files)) write(path, text);

  return {
    kernel,
    home,
    memory,
    history,
    owner,
    write,
    search: (query, conversation = owner) => memory.search(conversation, query, 10),
    /** Stores a question, the results of any tools, and the answer. */
    exchange: ({ id }, question, answer, ...results) => {
      history.append(id, 'turn', { role: 'user', text: question });
      for (const result of results) history.append(id, 'turn', { role: 'tool', callId: '1', ...result });
      history.append(id, 'turn', { role: 'assistant', text: answer, calls: [], model: 'test' });
    },
    call: async (conversation = owner, { origin = 'owner', untrusted = false, ...input } = {}) => {
      const turn = { conversation, origin, inputs: [{ origin, ...input }] };
      return { turn, rights: await policy.rights(turn), exposed: untrusted, untrusted: { turn: untrusted } };
    },
  };
}
