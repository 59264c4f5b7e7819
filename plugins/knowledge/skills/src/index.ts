import type { Context } from '@claw/core';
import { protectHandWritten } from './authorship.ts';
import { realOrGiven, sharedRoot } from './discover.ts';
import { invocationIn } from './invocation.ts';
import type manifest from './manifest.ts';
import { Overviews } from './overview.ts';
import type { Parts } from './parts.ts';
import { MIGRATIONS, Records } from './records.ts';
import { catalogueSection, hasConfined } from './section.ts';

// Every turn starts this plugin, so all that a plain turn does not need is imported on first use.
export default function start(ctx: Context<typeof manifest>): void {
  ctx.use('store').migrate('skills', MIGRATIONS);
  const overviews = new Overviews(ctx);
  const records = new Records(ctx.use('store'), () => overviews.expire());
  const parts: Parts = { ctx, records, overviews };

  ctx.add('rights', 'skills', (agent) => ({
    ...(overviews.last(agent)?.rights ?? { hidden: [realOrGiven(sharedRoot())] }),
    delegatedFolders: () => records.writable(),
  }));
  ctx.add('writeRules', 'skills', (actor, change) => protectHandWritten(ctx, actor, change));
  ctx.add('sections', 'skills', catalogueSection(parts));
  ctx.add('turnHooks', 'skills', {
    before: async (input, turn, rights) =>
      invocationIn(input) && (await import('./use.ts')).invocationNote(parts, input, turn, rights),
  });
  // The catalogue quotes what strangers say of their skills.
  ctx.add('turnHooks', 'confined-skills', {
    before: (_, { conversation: { agent, audience } }) =>
      audience === 'private' && hasConfined(overviews.last(agent)?.listed ?? [])
        ? { text: '', untrusted: true }
        : undefined,
  });

  ctx.add('tools', 'skill', async (args, call) => (await import('./use.ts')).skillTool(parts, args, call));
  ctx.add('tools', 'skill_shell', async (args, call) =>
    (await import('./run.ts')).skillShell(parts, args, call),
  );
  ctx.add('tools', 'save_skill', async (args, call) =>
    (await import('./learning.ts')).saveSkill(parts, args, call),
  );
  ctx.add('commands', 'skills', async (query, turn) =>
    (await import('./use.ts')).listInChat(parts, query, turn),
  );

  ctx.add('panels', 'skills', async (request) => (await import('./panel.ts')).panel(parts, request));
  ctx.add('cli', 'skill list', async (run) => (await import('./cli-find.ts')).list(parts, run));
  ctx.add('cli', 'skill search', async (run) => (await import('./cli-find.ts')).find(parts, run));
  ctx.add('cli', 'skill info', async (run) => (await import('./cli-trust.ts')).info(parts, run));
  ctx.add('cli', 'skill trust', async (run) => (await import('./cli-trust.ts')).trust(parts, run));
  ctx.add('cli', 'skill grant', async (run) => (await import('./cli-trust.ts')).grant(parts, run));
  ctx.add('cli', 'skill run', async (run) => (await import('./cli-run.ts')).runSkill(parts, run));
  ctx.add('cli', 'skill test', async (run) => (await import('./cli-run.ts')).test(parts, run));
  ctx.add('cli', 'skill new', async (run) => (await import('./cli-author.ts')).create(parts, run));
  ctx.add('cli', 'skill check', async (run) => (await import('./cli-author.ts')).check(parts, run));

  ctx.provide('skills', {
    async list(agent) {
      const { scan, publicly } = await import('./library.ts');
      return (await scan(parts, agent)).map(publicly);
    },
    digest: async (folder) => (await import('./folder.ts')).digestOf(realOrGiven(folder)),
    requested: async (folder) => (await import('./permissions.ts')).requestOf(ctx, realOrGiven(folder)),
    describe: async (request) => (await import('./permissions.ts')).describe(request),
    accepted: (folder) => records.accepted(realOrGiven(folder)),
    writable: () => records.writable(),
    accept: (folder, grant) => records.accept(realOrGiven(folder), grant),
    recordPublisher: (folder, { publisher, digest }) =>
      records.recordPublisher(realOrGiven(folder), publisher, digest),
    forget: (folder) => records.forget(realOrGiven(folder)),
    refresh: () => overviews.expire(),
  });
  ctx.add('agentRenames', 'skills', (rename) => {
    for (const table of ['skills_folders', 'skills_learned']) rename.movePaths(table, 'path');
    rename.moveNames('skills_warned', 'agent');
    overviews.expire();
  });
}
