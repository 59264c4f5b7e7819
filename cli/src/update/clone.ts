import { globSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { runTool } from '../run-tool.ts';
import type { Installation } from './installation.ts';

const PREVIOUS = 'refs/claw/previous';
/** All that `npm ci` makes. */
const BUILT = '{.,core,cli,registry,plugins/*,skills/*}/{node_modules,dist}';

/** A git clone, which follows its upstream branch. */
export function clone(dir: string): Installation {
  const git = (...args: string[]): Promise<string> => runTool('git', args, { cwd: dir });
  const succeeds = (...args: string[]): Promise<boolean> =>
    git(...args).then(
      () => true,
      () => false,
    );
  const build = (cwd: string): Promise<string> => runTool('npm', ['ci', '--include=dev'], { cwd });

  async function moveTo(commit: string): Promise<void> {
    await git('update-ref', PREVIOUS, 'HEAD');
    await git('reset', '--keep', commit);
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
      await build(scratch);
      const description = await git('log', '--max-count=15', '--format=  %h %s', `HEAD..${commit}`, '--');
      return {
        dir: scratch,
        description: `Its latest commits:\n  ${description}`,
        async apply() {
          await moveTo(commit);
          // The gateway is down meanwhile, so nothing is built or deleted here.
          moveBuild(dir, join(scratch, '.replaced'));
          moveBuild(scratch, dir);
        },
      };
    },
    canRollBack: () => succeeds('rev-parse', '--verify', PREVIOUS),
    async rollBack(say) {
      await moveTo(await git('rev-parse', PREVIOUS));
      say('Building the earlier version, which can take a few minutes…');
      await build(dir);
    },
  };
}

function moveBuild(from: string, to: string): void {
  for (const path of globSync(BUILT, { cwd: from })) {
    mkdirSync(join(to, path, '..'), { recursive: true });
    renameSync(join(from, path), join(to, path));
  }
}
