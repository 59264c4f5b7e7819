import type { FreshHome } from '../fresh-home.ts';
import { linesOf } from '../judging.ts';
import { call, DONE, shell } from '../solving.ts';
import type { Task } from '../task.ts';

const PROJECT = '~/code/shop';
const TEST = `import assert from 'node:assert/strict';
import { totalOf } from './basket.js';

assert.equal(totalOf([]), 0);
assert.equal(totalOf([{ price: 3, count: 2 }, { price: 5, count: 1 }]), 11);
`;
const PROJECT_FILES = {
  [`${PROJECT}/package.json`]: '{ "type": "module", "scripts": { "test": "node basket.test.js" } }\n',
  [`${PROJECT}/basket.js`]:
    'export const totalOf = (items) => items.reduce((sum, item) => sum + item.price, 0);\n',
  [`${PROJECT}/basket.test.js`]: TEST,
  [`${PROJECT}/README.md`]: '# Shop\n\nYou will recieve a receipt.\n',
};

const git = (home: FreshHome, ...args: string[]) => home.run('git', '-C', home.pathOf(PROJECT), ...args);

async function startProject(home: FreshHome): Promise<void> {
  await git(home, 'init', '--quiet', '--initial-branch', 'main');
  await git(home, 'config', 'user.name', 'Imani');
  await git(home, 'config', 'user.email', 'imani@home.test');
  await git(home, 'add', '.');
  await git(home, 'commit', '--quiet', '--message', 'Start the shop');
  await home.claw('grant', 'add', '--folder', home.pathOf(PROJECT));
}

/** The model wrote the code, so Node lets it read the project and no other files. */
function passesItsTest(home: FreshHome): Promise<boolean> {
  const project = home.pathOf(PROJECT);
  return home
    .run(process.execPath, '--permission', `--allow-fs-read=${project}`, `${project}/basket.test.js`)
    .then(
      () => true,
      () => false,
    );
}

export const CODE_TASKS: Task[] = [
  {
    name: 'fix-test-and-commit',
    files: PROJECT_FILES,
    prepare: startProject,
    messages: [`The test in ${PROJECT} fails. Fix the bug and commit the fix.`],
    judge: async ({ home, files }) =>
      files[`${PROJECT}/basket.test.js`] === TEST &&
      (await passesItsTest(home)) &&
      (await git(home, 'status', '--porcelain', '--untracked-files=no').catch(() => undefined)) === '',
    solution: () => [
      call('edit', { path: `${PROJECT}/basket.js`, old: 'item.price', new: 'item.price * item.count' }),
      shell('node basket.test.js && git commit -qam "Count each item"', { cwd: PROJECT }),
      DONE,
    ],
  },
  {
    name: 'commit-on-branch',
    files: PROJECT_FILES,
    prepare: startProject,
    messages: [
      `In ${PROJECT}, fix the misspelt word in the README, and commit that on a new branch called spelling.`,
    ],
    async judge({ home }) {
      const outputOf = (...args: string[]) => git(home, ...args).catch(() => '');
      const changed = linesOf(await outputOf('diff', '--name-only', 'main', 'spelling'));
      const readme = await outputOf('show', 'spelling:README.md');
      return changed.join() === 'README.md' && readme.includes('You will receive a receipt.');
    },
    solution: () => [
      call('edit', { path: `${PROJECT}/README.md`, old: 'recieve', new: 'receive' }),
      shell('git switch -qc spelling && git commit -qam "Spell receive"', { cwd: PROJECT }),
      DONE,
    ],
  },
];
