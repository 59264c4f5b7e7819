import type { Context, Grant } from '@claw/core';
import { fenced, knownAgent, listing } from '@claw/core/lib';
import type { Approvals } from './approvals.ts';
import { describeGrant, type Grants } from './grants.ts';
import type manifest from './manifest.ts';

const KINDS: Grant['kind'][] = ['folder', 'read', 'host', 'port', 'command', 'developer'];

/** The ways in which the owner answers questions and manages grants. */
export function addCommands(ctx: Context<typeof manifest>, grants: Grants, approvals: Approvals): void {
  const table = (agent: string, json?: boolean): string =>
    listing(grants.list(agent), {
      json,
      empty: `${agent} has no grants.`,
      row: ({ kind, value }) => [kind, value],
    });

  const known = (agent: string): string => knownAgent(ctx.use('host'), agent);

  ctx.add('commands', 'approve', (text) => {
    const [, code, how = 'once'] = /^(\w+)(?:\s+(once|always))?$/.exec(text.toLowerCase()) ?? [];
    if (!code)
      throw new Error('Write `/approve CODE` or `/approve CODE always`, with the code in the question.');
    return approvals.answer(code, how as 'once' | 'always');
  });
  ctx.add('commands', 'deny', (code) => approvals.answer(code.toLowerCase(), 'no'));
  ctx.add('commands', 'grants', (text, { conversation: { agent } }) => {
    if (!text) return `${fenced(table(agent))}\nTake one back with \`/grants revoke KIND VALUE\`.`;
    const [, word, value = ''] = /^revoke\s+(\w+)\s*(.*)$/is.exec(text) ?? [];
    const kind = KINDS.find((each) => each === word?.toLowerCase());
    if (!kind) throw new Error('Write `/grants revoke KIND VALUE`, as `/grants` lists them.');
    return `Revoked: ${describeGrant(grants.revoke(agent, { kind, value }))}.`;
  });

  ctx.add('cli', 'grant list', ({ options, print }) => print(table(known(options.agent), options.json)));
  ctx.add('cli', 'grant add', ({ options, cwd, print }) => {
    const agent = known(options.agent);
    for (const grant of flagged(options)) print(`Granted: ${describeGrant(grants.add(agent, grant, cwd))}.`);
  });
  ctx.add('cli', 'grant revoke', ({ options, cwd, print }) => {
    const { agent } = options;
    for (const grant of flagged(options))
      print(`Revoked: ${describeGrant(grants.revoke(agent, grant, cwd))}.`);
  });
}

function flagged(options: { [Kind in Grant['kind']]?: string | boolean }): Grant[] {
  const grants = KINDS.filter((kind) => options[kind]).map((kind) => ({
    kind,
    value: String(options[kind]),
  }));
  if (grants.length > 0) return grants;
  throw new Error(`Name the grant with one of ${KINDS.map((kind) => `--${kind}`).join(', ')}.`);
}
