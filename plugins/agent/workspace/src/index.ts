import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Context, Conversation } from '@claw/core';
import { expandHome, listing } from '@claw/core/lib';
import type manifest from './manifest.ts';
import { checkFiles } from './check.ts';
import { describeWorkspace, renderFile } from './sections.ts';

/** The agent is the same character to everyone. */
const PUBLIC_FILES = ['SOUL.md', 'IDENTITY.md'] as const;
const PRIVATE_FILES = ['AGENTS.md', 'TOOLS.md', 'HEARTBEAT.md', 'CRONS.md', 'USER.md', 'MEMORY.md'] as const;

export default function start(ctx: Context<typeof manifest>): void {
  const host = ctx.use('host');

  function create(agent: string): void {
    const dir = host.agentDir(agent);
    const declared = ctx.list('standingFiles').flatMap(({ declaration }) => declaration.paths);
    for (const folder of declared.filter((path) => path.endsWith('/')))
      mkdirSync(join(dir, folder), { recursive: true, mode: 0o700 });
    addStandingFiles(dir);
  }

  /** Adds what is missing, and never replaces a file. */
  function addStandingFiles(dir: string): void {
    for (const name of [...PUBLIC_FILES, ...PRIVATE_FILES]) {
      if (lstatSync(join(dir, name), { throwIfNoEntry: false })) continue;
      copyFileSync(join(ctx.packageDir, 'templates', name), join(dir, name), constants.COPYFILE_EXCL);
    }
  }

  /** At every turn, so that no command ever finds the name of a standing file free. */
  function prepare({ agent, workspace }: Conversation): void {
    create(agent);
    mkdirSync(workspace, { recursive: true, mode: 0o700 });
  }

  ctx.add('sections', 'workspace', ({ conversation }, rights) => {
    prepare(conversation);
    return describeWorkspace(conversation, rights);
  });
  for (const name of PUBLIC_FILES) {
    ctx.add('sections', name, ({ conversation }) =>
      renderFile(join(host.agentDir(conversation.agent), name)),
    );
  }
  for (const name of PRIVATE_FILES) {
    ctx.add('sections', name, ({ conversation: { audience, workspace } }) =>
      audience === 'private' ? renderFile(join(workspace, name)) : undefined,
    );
  }
  // Guests write in this folder, so a link there is not followed.
  ctx.add('sections', 'NOTES.md', ({ conversation: { audience, workspace } }) =>
    audience === 'shared' ? renderFile(join(workspace, 'NOTES.md'), constants.O_NOFOLLOW) : undefined,
  );

  // It is in that chat's prompt, and nobody there can be asked.
  ctx.add('writeRules', 'shared-notes', ({ turn, exposed }): undefined => {
    if (exposed && turn.conversation.audience === 'shared')
      throw new Error('NOTES.md cannot change once you have read what others wrote. Log it with `memory`.');
  });

  ctx.add('checks', 'standing-files', async () =>
    host.agents().flatMap((agent) => checkFiles(host.agentDir(agent), [...PUBLIC_FILES, ...PRIVATE_FILES])),
  );

  /** The standing files of a source folder. The fleet plugin adds the rest. */
  function createSource(dir: string): void {
    mkdirSync(dir, { recursive: true });
    if (readdirSync(dir).some((name) => !name.startsWith('.')))
      throw new Error(`${dir} has files in it. Name a new folder, or use \`claw fleet init\` on this one.`);
    addStandingFiles(dir);
  }

  ctx.add('cli', 'agent new', ({ args: [name = ''], options, cwd, print, claw }) => {
    if (!/^[a-z\d][a-z\d_-]{0,39}$/.test(name)) {
      throw new Error(
        'The name of an agent is up to 40 lower-case letters, digits, - and _, such as "work".',
      );
    }
    if (options.source) {
      const source = resolve(cwd, expandHome(options.source));
      createSource(source);
      return claw('fleet', 'init', name, source);
    }
    const dir = host.agentDir(name);
    if (existsSync(dir) && !options.ifMissing)
      throw new Error(`The agent ${name} exists already, in ${dir}.`);
    create(name);
    if (!options.ifMissing) print(`Created ${dir}. Talk to it with \`claw chat --agent ${name}\`.`);
  });
  ctx.add('cli', 'agent list', ({ options: { json }, print }) => {
    const agents = host.agents().map((name) => ({ name, path: host.agentDir(name) }));
    print(listing(agents, { json, empty: '', row: ({ name, path }) => [name, path] }));
  });
}
