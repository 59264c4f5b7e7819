import { join } from 'node:path';
import type { Context, Policy } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import { Approvals } from './approvals.ts';
import { addCommands } from './commands.ts';
import { Files } from './files.ts';
import { Grants } from './grants.ts';
import { NamedHosts } from './hosts.ts';
import type manifest from './manifest.ts';
import { accessTo } from './paths.ts';
import { type Extension, rightsOf } from './rights.ts';
import type { Web } from './web.ts';

const MIGRATIONS = [
  `CREATE TABLE policy_grants (
     agent TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (agent, kind, value)
   ) STRICT;
   CREATE TABLE policy_named_hosts (
     conversation TEXT NOT NULL, host TEXT NOT NULL, until INTEGER NOT NULL, PRIMARY KEY (conversation, host)
   ) STRICT;`,
  `CREATE TABLE policy_links (
     conversation TEXT NOT NULL, digest BLOB NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (conversation, digest)
   ) STRICT, WITHOUT ROWID;
   CREATE INDEX policy_links_by_age ON policy_links (at);`,
];

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const store = ctx.use('store');
  store.migrate('policy', MIGRATIONS);

  const grants = new Grants(store, host);
  const namedHosts = new NamedHosts(store);
  const extensions = new Set<Extension>();
  const protections = new Set<Parameters<Policy['protect']>[0]>();
  const approvals = new Approvals(ctx.use('outbox'), (agent, grant) => grants.add(agent, grant));
  const files = new Files({
    approve: (call, question) => policy.approve(call, question),
    objection: (call, change) => Array.from(protections, (rule) => rule(call, change)).find(Boolean),
    grantable: (value) => value !== '/' && !grants.problemWith({ kind: 'folder', value }),
    agentDir: (agent) => host.agentDir(agent),
    versionsDir: () => join(ctx.dataDir(), 'versions'),
  });
  let opening: Promise<Web> | undefined;
  const web = (): Promise<Web> =>
    (opening ??= import('./web.ts').then(({ openWeb }) => openWeb(ctx, policy)));

  const policy: Policy = {
    rights(turn) {
      const { id, agent, frozen } = turn.conversation;
      const { sandbox, sharedTools, externalTools } = forAgent(ctx.config, agent);
      const safeToShare = ctx
        .list('tools')
        .flatMap(({ name, declaration }) => (declaration.shared ? name : []));
      return rightsOf(turn, {
        host,
        sandbox,
        externalTools,
        sharedTools: [...safeToShare, ...sharedTools],
        grants: grants.list(agent),
        namedHosts: namedHosts.list(frozen?.parent ?? id),
        extensions: [...extensions],
      });
    },
    extend(source) {
      extensions.add(source);
      return () => void extensions.delete(source);
    },
    protect(rule) {
      protections.add(rule);
      return () => void protections.delete(rule);
    },

    locate: (call, path) => files.locate(call, path),
    readable: (rights, path) => ['read', 'write'].includes(accessTo(rights, path)),
    open: (call, path) => files.open(call, path),
    write: (call, path, change) => files.write(call, path, change),

    visit: async (call, url) => (await web()).visit(call, url),
    showed: async (call, links, sent = []) => (await web()).showed(call, links, sent),
    reach: async (call, destination) => (await web()).reach(call, destination),

    approve(call, question) {
      const { approvalSeconds } = forAgent(ctx.config, call.turn.conversation.agent);
      return approvals.ask(call, question, approvalSeconds * 1000);
    },
    attend: (to) => approvals.attend(to),
    grants: (agent) => grants.list(agent),
    grant: (agent, grant) => void grants.add(agent, grant),
  };
  ctx.provide('policy', policy);

  ctx.add('turnHooks', 'named-hosts', {
    before({ origin, untrusted, text }, { conversation: { id, audience } }): undefined {
      if (origin === 'owner' && !untrusted && audience === 'private') namedHosts.learn(id, text);
    },
  });
  addCommands(ctx, grants, approvals);
  ctx.on('draining', () => approvals.close());
}
