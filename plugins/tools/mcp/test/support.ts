import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { readText } from '@claw/core/lib';
import { tempDir } from '@claw/core/testing';
import { ROOT } from '../../../../test/support/home.ts';
import { answerQuestions, startClaw } from '../../../../test/support/subagents.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

export const realServer = (name, ...args) => ({
  command: process.execPath,
  args: [join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});

/** The settings of a fake local server, and what it has noted. */
export function fakeServer(kind = '0') {
  const log = join(tempDir(), 'log');
  const noted = (key) =>
    (readText(log) ?? '').split('\n').flatMap((line) => JSON.parse(line || '{}')[key] ?? []);
  const settings = { command: process.execPath, args: [join(ROOT, 'test/fakes/mcp-stdio.js'), log, kind] };
  return {
    settings,
    starts: () => noted('started'),
    calls: () => noted('called'),
    pings: () => noted('pinged'),
    cancels: () => noted('cancelled'),
  };
}

export function isRunning(pid) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,stat='], { encoding: 'utf8' });
  return new RegExp(`^ *${pid} +[^Z ]`, 'm').test(rows);
}

/** The agent with these servers. Unless `cold`, each has run once and its tools are known. The owner gives `answer` to each question. */
export async function clawWith(
  mcpServers,
  { cold = false, answer = 'Yes', config = {}, plugins = [], ...more } = {},
) {
  const built = ['mcp', 'chat'].map((name) => bundledPlugin(name));
  const claw = await startClaw({
    plugins: [...built, ...plugins],
    config: { mcpServers, ...config },
    ...more,
  });

  const owner = await answerQuestions(claw, answer);

  /** Has the model make these calls in one step, and returns their results. */
  async function callAll(calls, input = {}) {
    claw.parent.script(calls, 'Done.');
    await claw.ask('Go.', input);
    const results = claw.parent.requests.at(-1).messages.slice(-calls.length);
    return results.toSorted((a, b) => a.callId.localeCompare(b.callId));
  }
  const call = async (name, args = {}, input = {}) => (await callAll([[name, args]], input))[0];
  if (!cold) for (const name of Object.keys(mcpServers)) await call(`mcp__${name}__connect`);
  return {
    ...claw,
    ...owner,
    call,
    callAll,
    offered: () => claw.parent.requests.at(-1).tools.map(({ name }) => name),
  };
}
