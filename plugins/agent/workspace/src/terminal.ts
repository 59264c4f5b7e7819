import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import type { TerminalContext } from '@claw/core';
import { expandHome } from '@claw/core/lib';
import { completeAgentFolder, copyMissingTemplates } from './folder.ts';
import type manifest from './manifest.ts';

export default function start(ctx: TerminalContext<typeof manifest>): void {
  let exitCode = 0;

  /** The standing files of a source folder. The fleet plugin adds the rest. */
  async function createSource(name: string, dir: string): Promise<void> {
    mkdirSync(dir, { recursive: true });
    if (readdirSync(dir).some((entry) => !entry.startsWith('.')))
      throw new Error(`${dir} has files in it. Name a new folder, or use \`claw fleet init\` on this one.`);
    copyMissingTemplates(ctx, dir);
    exitCode = await ctx.use('homeClient').claw('fleet', 'init', name, dir);
  }

  ctx.add('operations', 'agent new', {
    async run({ name, source, ifMissing }, { cwd }) {
      if (!/^[a-z\d][a-z\d_-]{0,39}$/.test(name))
        throw new Error(
          'The name of an agent is up to 40 lower-case letters, digits, - and _, such as "work".',
        );
      if (source) return createSource(name, resolve(cwd, expandHome(source)));

      const dir = ctx.use('host').agentDir(name);
      if (existsSync(dir) && !ifMissing) throw new Error(`The agent ${name} exists already, in ${dir}.`);
      completeAgentFolder(ctx, dir);
      return ifMissing ? undefined : `Created ${dir}. Talk to it with \`claw chat --agent ${name}\`.`;
    },
    exitCode: () => exitCode,
  });
}
