import type { Context, Grant } from '@claw/core';
import { fenced, knownAgent, listing } from '@claw/core/lib';
import type { Approvals } from './approvals.ts';
import { describeGrant, type Grants, type ListedGrant } from './grants.ts';
import type manifest from './manifest.ts';

const KINDS: Grant['kind'][] = ['folder', 'read', 'host', 'port', 'command', 'developer'];
const HOW_TO_REVOKE =
  'Take one back with `/grants revoke KIND VALUE`. `/grants revoke answers` ends every yes that holds for a topic or a job.';

/** The ways in which the owner answers questions and manages grants. */
export function addCommands(ctx: Context<typeof manifest>, grants: Grants, approvals: Approvals): void {
  const table = async (agent: string, json?: boolean): Promise<string> =>
    listing(grants.listAll(agent, ctx.use('history')), {
      json,
      empty: `${agent} has no grants.`,
      row: (grant) => [grant.kind, grant.value, remarkOn(grant)],
    });

  const known = (agent: string): string => knownAgent(ctx.use('host'), agent);

  ctx.add('commands', 'approve', (text, turn) => {
    if (!text) return approvals.askWhich(turn);
    const [, code, always] = /^(\w+)(?:\s+(?:once|(always)))?$/.exec(text.toLowerCase()) ?? [];
    if (!code)
      throw new Error('Write `/approve CODE` or `/approve CODE always`, with the code in the question.');
    return approvals.answer(code, always ? 'always' : 'yes', turn);
  });
  ctx.add('commands', 'deny', (code, turn) =>
    code ? approvals.answer(code.toLowerCase(), 'no', turn) : approvals.askWhich(turn),
  );
  ctx.add('commands', 'grants', async (text, { conversation: { agent } }) => {
    if (!text) return `${fenced(await table(agent))}\n${HOW_TO_REVOKE}`;
    if (/^revoke\s+answers$/i.test(text)) return approvals.forgetAnswers();
    const [, word, value = ''] = /^revoke\s+(\w+)\s*(.*)$/is.exec(text) ?? [];
    const kind = KINDS.find((each) => each === word?.toLowerCase());
    if (!kind) throw new Error('Write `/grants revoke KIND VALUE`, as `/grants` lists them.');
    const revoked = grants.revoke(agent, { kind, value });
    await grants.announced;
    return `Revoked: ${describeGrant(revoked)}.`;
  });

  ctx.add('cli', 'grant list', async ({ options, print }) =>
    print(await table(known(options.agent), options.json)),
  );
  ctx.add('cli', 'grant add', async ({ options, cwd, print }) => {
    const agent = known(options.agent);
    for (const grant of flagged(options))
      print(`Granted: ${describeGrant(approvals.grant(agent, grant, cwd))}.`);
    const remotes = options.developer
      ? grants.list(agent).filter(({ kind, value }) => kind === 'developer' && value)
      : [];
    for (const remote of remotes) print(`Granted: ${describeGrant(remote)}.`);
    await grants.announced;
  });
  ctx.add('cli', 'grant revoke', async ({ options, cwd, print }) => {
    const { agent } = options;
    for (const grant of flagged(options))
      print(`Revoked: ${describeGrant(grants.revoke(agent, grant, cwd))}.`);
    await grants.announced;
  });
}

function remarkOn({ kind, value, readOnlyUntil }: ListedGrant): string {
  if (readOnlyUntil) return 'only to read, for a day since you named it';
  return kind === 'developer' && value ? 'may be pushed to' : '';
}

function flagged(options: { [Kind in Grant['kind']]?: string | boolean }): Grant[] {
  const grants = KINDS.filter((kind) => options[kind]).map((kind) => ({
    kind,
    value: String(options[kind]),
  }));
  if (grants.length > 0) return grants;
  throw new Error(`Name the grant with one of ${KINDS.map((kind) => `--${kind}`).join(', ')}.`);
}
