import { join } from 'node:path';
import type { Context, Policy, StandingFilesDeclaration } from '@claw/core';
import { forAgent } from '@claw/core/lib';
import { addOperations } from '@claw/core/lib/operations';
import { BusyTimes } from './busy-times.ts';
import { addCommands } from './commands.ts';
import { FileAccess } from './files.ts';
import { Grants } from './grants.ts';
import { NamedHosts } from './hosts.ts';
import type manifest from './manifest.ts';
import { accessTo } from './paths.ts';
import { openQuestions } from './questions.ts';
import { computeRights } from './rights.ts';
import { addedRights, beginChange, findObjection } from './rules.ts';
import type { WebAccess } from './web.ts';
import { MAY_BE_MISLED } from './wording.ts';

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
  `CREATE TABLE policy_topic_answers (
     conversation TEXT NOT NULL, subject TEXT NOT NULL, topic INTEGER NOT NULL, PRIMARY KEY (conversation, subject)
   ) STRICT;`,
  `CREATE TABLE policy_busy_times (since INTEGER NOT NULL, until INTEGER) STRICT;
   CREATE INDEX policy_busy_times_by_end ON policy_busy_times (until);`,
];

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');
  const store = ctx.use('store');
  store.migrate('policy', MIGRATIONS);

  const grants = new Grants(store, host, (agent) => ctx.emit('grantsChanged', { agent }));
  const standingFiles = (): StandingFilesDeclaration[] =>
    ctx.list('standingFiles').map(({ declaration }) => declaration);
  const namedHosts = new NamedHosts(store);
  const busyTimes = new BusyTimes(ctx);
  const { approvals, approve, questions } = openQuestions(ctx, grants);
  const versionsDir = (): string => join(ctx.dataDir(), 'versions');
  const files = new FileAccess({
    approve: (actor, question) => policy.approve(actor, question),
    objection: (actor, change) => findObjection(ctx, actor, change),
    beginChange: (actor, path) => policy.beginChange(actor, path),
    grantable: (value) => value !== '/' && !grants.problemWith({ kind: 'folder', value }),
    refused: (refusal) => void ctx.emit('refused', refusal),
    standingFiles,
    agentDir: (agent) => host.agentDir(agent),
    versionsDir,
  });
  let opening: Promise<WebAccess> | undefined;
  const web = (): Promise<WebAccess> =>
    (opening ??= import('./web.ts').then(({ openWeb }) => openWeb(ctx, policy, busyTimes)));

  const policy: Policy = {
    async rights(turn) {
      const added = await addedRights(ctx, turn.conversation);
      const { id, agent, kind, parent } = turn.conversation;
      const { sandbox, sharedTools, externalTools } = forAgent(ctx.config, agent);
      const safeToShare = ctx
        .list('tools')
        .flatMap(({ name, declaration }) => (declaration.shared ? name : []));
      return computeRights(turn, {
        host,
        sandbox,
        externalTools,
        sharedTools: [...safeToShare, ...sharedTools],
        grants: grants.list(agent),
        namedHosts: namedHosts.list(kind === 'subagent' ? parent : id),
        added,
        standingFiles: standingFiles(),
      });
    },

    locate: (actor, path) => files.locate(actor, path),
    readable: (rights, path) => ['read', 'write'].includes(accessTo(rights, path)),
    open: (actor, path) => files.open(actor, path),
    write: (actor, path, change) => files.write(actor, path, change),
    review: (actor, change) => files.review(actor, change),
    async beginChange(actor, path) {
      const change = await beginChange(ctx, actor, path);
      busyTimes.hold(change);
      change.defer(() => busyTimes.release(change));
      return change;
    },

    visit: async (actor, url) => (await web()).visit(actor, url),
    showed: async (actor, links, sent = []) => (await web()).showed(actor, links, sent),
    async showedFile(actor, path, text) {
      if (text.includes('://')) (await web()).showedFile(actor, path, text);
    },
    reach: async (actor, destination) => (await web()).reach(actor, destination),

    approve,
    async confirm(actor, question) {
      const widensNothing = actor.turn.conversation.kind !== 'subagent';
      if (actor.exposed) await approve(actor, { reason: MAY_BE_MISLED, ...question, widensNothing });
    },
    questions,
    grants: (agent) => grants.list(agent),
    grant: (agent, grant) => void approvals.grant(agent, grant),
    writableFolders: async () => (await import('./writable.ts')).writableFolders(ctx, grants),
  };
  ctx.provide('policy', policy);

  ctx.add('turnHooks', 'named-hosts', {
    before({ origin, untrusted, text }, { conversation: { id, audience } }): undefined {
      if (origin === 'owner' && !untrusted && audience === 'private') namedHosts.learn(id, text);
    },
  });
  ctx.add('agentRenames', 'policy', (rename) => {
    rename.moveNames('policy_grants', 'agent');
    for (const table of ['policy_named_hosts', 'policy_links', 'policy_topic_answers'])
      rename.moveNames(table, 'conversation');
    rename.moveFile(join(versionsDir(), rename.from), join(versionsDir(), rename.to));
  });
  addCommands(ctx, grants, approvals);
  addOperations(ctx, () => import('./operations.ts'), ctx, grants, approvals);
}
