import { globSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { runTool } from '../run-tool.ts';
import type { Installation } from './installation.ts';

/** All that `npm ci` makes. */
const BUILT = '{.,core,cli,registry,plugins/*/*,skills/*}/{node_modules,dist}';

/** A git clone, which follows its upstream branch. */
export function clone(dir: string): Installation {
  const git = (...args: string[]): Promise<string> => runTool('git', args, { cwd: dir });
  const succeeds = (...args: string[]): Promise<boolean> =>
    git(...args).then(
      () => true,
      () => false,
    );
  /** Where the build of the commit before the last switch is kept, under that commit's id. */
  const keptIn = async (): Promise<string> =>
    join(await git('rev-parse', '--absolute-git-dir'), 'claw-builds');
  const keptBuild = async (): Promise<string | undefined> => globSync(join(await keptIn(), '*'))[0];

  /** The gateway is down meanwhile, so nothing is built here. */
  async function switchTo(commit: string, built: string): Promise<void> {
    const leaving = await git('rev-parse', 'HEAD');
    await git('reset', '--keep', commit);
    moveBuild(dir, join(await keptIn(), leaving));
    moveBuild(built, dir);
  }

  return {
    scratchIn: dir,
    async prepare(scratch, source, say) {
      if (await git('status', '--porcelain', '--untracked-files=no'))
        throw new Error(`${dir} has changes that are not committed. Commit or stash them first.`);
      if (!source && !(await succeeds('rev-parse', '@{upstream}')))
        throw new Error(`${dir} follows no branch. Name the repository: claw update URL`);

      say(`Fetching into ${dir}…`);
      await git('fetch', '--quiet', ...(source ? ['--', source.replace(/^git\+/, '')] : []));
      const commit = await git('rev-parse', source ? 'FETCH_HEAD' : '@{upstream}');
      if (await succeeds('merge-base', '--is-ancestor', commit, 'HEAD')) return undefined;
      if (!(await succeeds('merge-base', '--is-ancestor', 'HEAD', commit)))
        throw new Error(
          `${dir} has commits of its own. Merge the new ones with git, then run \`npm ci\` there.`,
        );

      say('Building the new version, which can take a few minutes…');
      await git('clone', '--quiet', '--shared', '--no-checkout', '.', scratch);
      await git('-C', scratch, 'checkout', '--quiet', commit);
      await runTool('npm', ['ci', '--include=dev'], { cwd: scratch });
      const description = await git('log', '--max-count=15', '--format=  %h %s', `HEAD..${commit}`, '--');
      return {
        dir: scratch,
        description: `Its latest commits:\n  ${description}`,
        async apply() {
          const older = await keptBuild();
          if (older) renameSync(older, join(scratch, '.older'));
          await switchTo(commit, scratch);
        },
      };
    },
    canRollBack: async () => !!(await keptBuild()),
    async rollBack() {
      const built = (await keptBuild())!;
      await switchTo(basename(built), built);
      rmSync(built, { recursive: true });
    },
  };
}

function moveBuild(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const path of globSync(BUILT, { cwd: from })) {
    mkdirSync(join(to, path, '..'), { recursive: true });
    renameSync(join(from, path), join(to, path));
  }
}
