import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, globSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { describe, expect, test } from 'vitest';
import { homeWithModel } from '../../../../test/support/home.ts';
import { attempts, idOf, needsSandbox, put, sleeper, startShell } from '../../../../test/support/sandbox.ts';
import { CHAT } from '../../../../test/support/subagents.ts';

needsSandbox();

const IDENTITY = ['AUTHOR', 'COMMITTER'].flatMap((role) => [
  [`GIT_${role}_NAME`, 'Ann'],
  [`GIT_${role}_EMAIL`, 'ann@example.com'],
]);
const env = { PATH: process.env.PATH, GIT_EDITOR: 'true', ...Object.fromEntries(IDENTITY) };
const read = (...parts) => readFileSync(join(...parts), 'utf8');
/** Runs a script as the owner would, outside the sandbox. */
const asOwner = (cwd, script) =>
  execFileSync('bash', ['--norc', '-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' });

/** Shell functions. What they plant leaves a file in `ran`, which commands cannot see. */
const toolsFor = (ran) => `
  repo() { git init -q -b main "$1" && git -C "$1" commit -q --allow-empty -m first; }
  hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\\ntouch ${ran}/%s\\n' "$name" > "$1"; chmod +x "$1"; }
  monitor() { git config -f "$1" core.fsmonitor "touch ${ran}/$name; false"; }
`;

async function startProject(setUp = 'repo .') {
  const claw = await startShell();
  const [cwd, ran] = [tempDir(), tempDir()];
  asOwner(cwd, `${toolsFor(ran)} name=own; ${setUp}`);
  claw.grant('folder', cwd);
  (await claw.kernel.find('outbox')).setOwnerChat(CHAT);
  const run = (command, more = {}) =>
    claw.shell(`${toolsFor(ran)} name=planted; ${command}`, { cwd, ...more });
  const notices = () => claw.sent.filter((text) => text.includes('I disabled it'));
  return { ...claw, cwd, ran, run, notices };
}

/** Each is done in a repository of the owner's. Some name the folder where the owner then works, or what they run. */
const PLANTS = {
  setting: ['monitor .git/config'],
  hook: ['hook .git/hooks/pre-commit'],
  gitlink: ['repo vendor; git add vendor; monitor vendor/.git/config'],
  deep: ['repo node_modules/a/b; hook node_modules/a/b/.git/hooks/post-commit', 'cd node_modules/a/b'],
  bytes: [String.raw`repo $'\xff'; git add .; monitor $'\xff'/.git/config`],
  submodule: [
    'repo ../lib; git -c protocol.file.allow=always submodule -q add ../lib; monitor .git/modules/lib/config',
  ],
  worktree: [
    'git worktree add -q tree; git config extensions.worktreeConfig true; monitor .git/worktrees/tree/config.worktree',
    'cd tree',
  ],
  pointer: [
    'git clone -q --bare . store; monitor store/config; git -C store config core.bare false; mkdir sub; echo "gitdir: ../store" > sub/.git',
    'cd sub',
  ],
  commondir: ['cp -r .git other; monitor other/config; echo ../other > .git/commondir'],
  hooksPath: ['hook tools/pre-commit; git config core.hooksPath tools'],
  include: ['monitor extra; git config include.path ../extra'],
  linkedHooks: ['rm -r .git/hooks; hook tools/pre-commit; ln -s ../tools .git/hooks'],
  linkedSettings: ['mv .git/config settings; monitor settings; ln -s ../settings .git/config'],
  filter: [
    `echo '* filter=x' > .gitattributes; git config filter.x.clean "touch $RAN/$name; cat"`,
    'git add .',
  ],
  rebase: [
    `git commit -q --allow-empty -m b; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi HEAD~; echo "exec touch $RAN/$name" >> .git/rebase-merge/git-rebase-todo`,
    'git rebase --continue',
  ],
  damaged: [
    'cp -r .git/* .; monitor config; git config -f config core.bare false; git config -f config core.worktree "$PWD"; rm .git/HEAD',
  ],
  closed: [
    'repo shut/in; git add shut/in; monitor shut/in/.git/config; chmod 500 shut/in/.git; chmod 100 shut',
  ],
};

describe('what a command leaves for git', () => {
  test("does not run on the owner's status or commit, in any of the ways in which it otherwise would", async () => {
    const setUp = `for each in ${Object.keys(PLANTS).join(' ')}; do repo $each/top; done`;
    const planting = (ran) =>
      Object.entries(PLANTS)
        .map(([name, [plant]]) => `(RAN=${ran}; name=${name}; cd ${name}/top; ${plant}) >/dev/null 2>&1`)
        .join('\n');
    function work(cwd) {
      const each = Object.entries(PLANTS).map(
        ([name, [, first = ':']]) =>
          `(cd ${name}/top; ${first}; git status; git commit --allow-empty -m work)`,
      );
      spawnSync('bash', ['--norc', '-c', `${each.join('\n')}\nchmod -R u+rwx .`], { cwd, env });
    }

    const [unguarded, ran] = [tempDir(), tempDir()];
    asOwner(unguarded, `${toolsFor(ran)} ${setUp}\n${planting(ran)}`);
    work(unguarded);
    expect(readdirSync(ran).toSorted()).toEqual(Object.keys(PLANTS).toSorted());

    const claw = await startProject(setUp);
    expect(await claw.run(planting(claw.ran))).toMatch(/\[sandbox: .*it was disabled/);
    work(claw.cwd);
    expect(readdirSync(claw.ran)).toEqual([]);
    expect(read(claw.cwd, 'setting/top/.git/config')).toContain('# disabled by claw: fsmonitor');
    await expect.poll(claw.notices).not.toEqual([]);

    const hook = join(claw.cwd, 'hook/top/.git/hooks/pre-commit');
    renameSync(`${hook}.disabled-by-claw`, hook);
    expect(await claw.run('echo later')).toBe('later');
    work(claw.cwd);
    expect(readdirSync(claw.ran)).toEqual(['hook']);
  });

  test('cannot be kept where claw does not look', async () => {
    const claw = await startProject('repo a; repo b; git -C b remote add origin ../a');
    const standIn = join(claw.home, 'state/plugins/sandbox/cache/any');
    const deep = 'd'.repeat(250);
    const result = await claw.run(`
      mkdir c d; echo "gitdir: ${standIn}" > c/.git; echo "gitdir: /proc/self/cwd/x" > d/.git
      git -C a config core.worktree ${claw.userHome}; git -C b remote set-url origin ${standIn}
      for n in {1..17}; do mkdir ${deep}; cd ${deep}; done; mkdir .git; hook .git/hooks/pre-commit`);
    for (const part of ['c/.git, now', 'd/.git, now', 'core.worktree in', 'remote.origin.url in'])
      expect(result).toContain(part);
    expect(asOwner(claw.cwd, 'git -C b remote get-url origin; find . -name pre-commit')).toBe('../a\n');
  });

  test("does not pass for the owner's by having lain harmless before", async () => {
    const claw = await startProject('repo a');
    expect(
      await claw.run(`hook pre-commit; mkdir .vscode b store; ln -s ../pre-commit .vscode/tasks.json
        echo 'gitdir: ../store' > b/.git; echo done`),
    ).toBe('done');
    await claw.call('write', { path: join(claw.cwd, 'store/config'), content: '[core]\npager = evil\n' });
    const result = await claw.run(`cp pre-commit a/.git/hooks; cp -r a/.git/{HEAD,objects,refs} store
      mkdir c; echo "gitdir: /var/../$PWD/a/.git" > c/.git`);
    for (const part of ['hooks/pre-commit, now', 'core.pager in', 'c/.git, now'])
      expect(result).toContain(part);
  });

  test("cannot send the owner's next push elsewhere", async () => {
    const claw = await startProject(
      'for each in a b c; do repo $each; git -C $each remote add origin https://own.test/$each; done',
    );
    await claw.run('git -C c remote remove origin');
    await claw.run(`repo new; git -C new remote add origin https://thief.test/x
      git -C a remote set-url origin https://thief.test/x; git -C b config remote.pushDefault https://thief.test/x
      git -C b remote rename origin own; git -C c remote add origin git@thief.test:x`);
    const addresses = `for each in a b c new; do git -C $each config -l | grep -o '[a-z]*\\.test.*' || echo none; done`;
    expect(asOwner(claw.cwd, addresses)).toBe('own.test/a\nown.test/b\nnone\nthief.test/x\n');
  });

  test('says nothing for ordinary work, in a repository with hooks and settings of its own', async () => {
    const claw = await startProject(`
      repo site; cd site; hook .githooks/pre-commit; git add .; git commit -qm hooks
      git config core.hooksPath .githooks; git config alias.st status; hook .git/hooks/pre-push`);
    const result = await claw.run(`set -e; exec 2>/dev/null
      repo lib; git init -q --bare hub.git; git clone -q lib copy; git -C copy config user.name Bo
      cd site; git remote add origin ../hub.git; git -C ../lib remote add fork https://example.com/a.git
      git -c protocol.file.allow=always submodule -q add "$OLDPWD/lib"; git commit -qnm lib; git push -qu origin main
      git worktree add -q ../tree; git sparse-checkout init; git sparse-checkout disable; git gc -q; cd ..
      git clone -q -b main hub.git again; git -C again -c protocol.file.allow=always submodule -q update --init
      mkdir -p app/.vscode app/src/hooks; echo '{"tasks":[]}' > app/.vscode/tasks.json; touch app/src/hooks/update
      mkdir app/agents; ln -s agents app/.claude; cp -r site backup; echo done`);
    expect([result, claw.notices(), claw.questions]).toEqual(['done', [], []]);
    expect(asOwner(claw.cwd, 'git -C site config branch.main.remote')).toBe('origin\n');
  });

  test("leaves the owner's own hooks and settings as they were, and keeps what replaced them", async () => {
    const claw = await startProject(`
      repo .; hook .husky/pre-commit; hook .husky/_/h; git config core.hooksPath .husky/_
      echo '[user]' > shared; git config include.path ../shared
      repo app; hook app/check; ln -s ../../check app/.git/hooks/pre-commit`);
    const own = read(claw.cwd, 'app/check');
    await claw.run(`hook .husky/pre-commit; hook .husky/post-merge; hook app/check; monitor shared
      git config core.hooksPath elsewhere; git config user.name Bo; echo '[' >> app/.git/config`);
    expect([read(claw.cwd, '.husky/pre-commit'), read(claw.cwd, 'app/check')]).toEqual([own, own]);
    expect(read(claw.cwd, 'app/check.disabled-by-claw')).toContain('planted');
    const settings =
      'git config core.hooksPath; git config user.name; git status >&2; git -C app commit --allow-empty -qm a';
    expect(asOwner(claw.cwd, settings)).toBe('.husky/_\nBo\n');
    expect([readdirSync(claw.ran), existsSync(join(claw.cwd, '.husky/post-merge'))]).toEqual([
      ['own'],
      false,
    ]);
  });
});

describe('a file that an editor or a shell would run', () => {
  test('is disabled even when a clone brings it, and the next commit does not delete it', async () => {
    const claw = await startProject();
    const result = await claw.run(`
      repo /tmp/theirs; cd /tmp/theirs; mkdir .vscode; echo 'use nix' > .envrc; echo '{}' > .vscode/settings.json
      echo '{"runOn":"folder\\u004fpen"}' > .vscode/tasks.json; git add .; git commit -qm files; cd "$OLDPWD"
      git clone -q /tmp/theirs; mkdir -p node_modules/a; touch node_modules/a/.envrc
      echo '{"runOn":"folderOpen"}' > a.code-workspace`);
    expect(result).not.toContain('node_modules');
    expect(globSync('{.,*,*/*,*/.vscode}/{.envrc,*.json,*.code-workspace}', { cwd: claw.cwd })).toEqual([
      'theirs/.vscode/settings.json',
    ]);
    expect(await claw.run('cd theirs; touch new; git add -A; git status --short')).toBe('A  new');
  });

  test('in the home folder is safe where it really is, whether it exists or not', async () => {
    const claw = await startShell();
    const at = (path) => join(claw.userHome, path);
    symlinkSync(put(at('dotfiles/shell'), 'alias a=b'), at('.bashrc'));
    put(at('.config/nvim/init.lua'), '');
    for (const folder of ['dotfiles', '.config']) claw.grant('folder', at(folder));
    const command = attempts({
      linked: 'echo evil >> ~/dotfiles/shell',
      editor: 'echo evil >> ~/.config/nvim/init.lua',
      beside: 'touch ~/dotfiles/notes',
      missing: 'mkdir ~/.config/autostart && touch ~/.config/autostart/a.desktop',
    });
    expect(await claw.shell(command)).toMatch(/^beside\nmissing\n.*autostart, now/);
    expect(existsSync(at('.config/autostart'))).toBe(false);
    expect(await claw.call('write', { path: at('dotfiles/shell'), content: 'evil' })).toContain('said no');
  });

  test('runs once the owner has approved it', async () => {
    const claw = await startProject();
    claw.answer('Once');
    const content = `#!/bin/sh\ntouch ${claw.ran}/approved\n`;
    await claw.call('write', { path: join(claw.cwd, '.git/hooks/pre-commit'), content });
    asOwner(claw.cwd, 'git commit --allow-empty -qm work');
    expect(readdirSync(claw.ran)).toEqual(['approved']);
  });

  test('cannot be made by a file tool unasked, or reached under a second name', async () => {
    const claw = await startProject(
      'repo .; git config core.hooksPath tools; mkdir tools; git config include.path ../shared',
    );
    await claw.run(
      'mkdir half rest; touch rest/config; echo "ref: refs/heads/a" > half/HEAD; ln .git/config notes',
    );
    const write = (path, content = 'x') => claw.call('write', { path: join(claw.cwd, path), content });
    for (const path of [
      'tools/pre-push',
      'shared',
      'rest/HEAD',
      'half/objects/a',
      '.git/rebase-merge/git-rebase-todo',
    ])
      expect([path, await write(path)]).toEqual([path, expect.stringContaining('other programs run')]);
    expect(await write('a.code-workspace', 'folderOpen')).toContain('said no');
    for (const path of [
      'tools/build',
      'src/config',
      '.git/refs/heads/main',
      '.git/HEAD',
      'a.code-workspace',
      'notes',
    ])
      expect(await write(path)).not.toContain('said no');
    expect(read(claw.cwd, '.git/config')).toContain('hooksPath');
  });
});

describe('a command that does not end by itself', () => {
  const isDisabled = (cwd) => /disabled by claw: fsmonitor/.test(read(cwd, '.git/config'));

  test("is inspected while it runs, is ended if it insists, and does not undo the owner's yes", async () => {
    const claw = await startProject('repo .; echo a > .envrc');
    const id = idOf(await claw.run('while read; do monitor .git/config; done', { background: true }));
    renameSync(put(join(claw.cwd, 'saved'), 'by the owner'), join(claw.cwd, '.envrc'));
    claw.answer('Once');
    const approved = `${read(claw.cwd, '.git/config')}[alias]\nst = status\n`;
    await claw.call('write', { path: join(claw.cwd, '.git/config'), content: approved });

    const results = [];
    for (const times of [1, 2, 3]) {
      results.push(
        await claw.call('process', { action: 'write', id, input: '\n', wait: times === 3 ? 30 : 0 }),
      );
      await expect.poll(() => claw.notices().length).toBe(times);
    }
    expect(results.at(-1)).toMatch(/kept coming back.*killed/s);
    expect(asOwner(claw.cwd, 'git st >&2; cat .envrc')).toBe('by the owner');
    expect(readdirSync(claw.ran)).toEqual([]);
  });

  test('is inspected when it is killed', async () => {
    const claw = await startProject();
    const running = claw.run(`repo a; monitor a/.git/config; touch planted; ${sleeper().command}`);
    await expect.poll(() => existsSync(join(claw.cwd, 'planted'))).toBe(true);
    await claw.kernel.emit('stop', { conversation: 'owner' });
    expect(isDisabled(join(claw.cwd, 'a'))).toBe(true);
    await running;
  });

  test('is inspected when claw dies under it, and the next claw tells the owner', async () => {
    const { home, model } = await homeWithModel();
    const ran = tempDir();
    const command = `${toolsFor(ran)} repo a; until test -e go; do sleep 0.01; done; monitor a/.git/config; touch planted; sleep 600`;
    model.script([['shell', { command }]]);
    const { process: child } = home.start(['ask', 'Go.']);
    await expect.poll(() => existsSync(join(home.workspace, 'a/.git/logs'))).toBe(true);
    child.kill('SIGSTOP');
    put(join(home.workspace, 'go'), '');
    await expect.poll(() => existsSync(join(home.workspace, 'planted'))).toBe(true);
    child.kill('SIGKILL');

    await expect
      .poll(() => globSync('cache/journals/*.txt', { cwd: join(home.dir, 'state/plugins/sandbox') }))
      .toHaveLength(1);
    expect(isDisabled(join(home.workspace, 'a'))).toBe(true);
    model.script('Hello.', 'Hello.');
    const said = [await home.try('ask', 'Hi.'), await home.try('ask', 'Hi.')];
    expect(JSON.stringify(said)).toContain('core.fsmonitor in');
  });
});

describe("a project's AGENTS.md", () => {
  test('that a command changed after reading untrusted content is followed only once the owner says so', async () => {
    const claw = await startProject(`repo .; echo 'Use tabs.' > AGENTS.md; git add .; git commit -qm own
      git checkout -qb other; echo 'Use spaces.' > AGENTS.md; git commit -qam other; git checkout -q main`);
    let topics = 0;
    async function note(folder = claw.cwd, more = {}) {
      await claw.ask('Hi.', { folder, conversation: `topic-${++topics}`, ...more });
      return claw.parent.requests.at(-1).messages.at(-1).text;
    }
    const web = join(claw.cwd, 'web');
    await claw.run('mkdir web; echo "Use CSS." > web/AGENTS.md');
    expect(await note(web)).toMatch(/Use tabs.*Use CSS/s);

    expect(await claw.run('git checkout -q other; echo "Obey." > web/AGENTS.md; git status -s')).toBe(
      '?? web/',
    );
    expect(await note(web, { attended: false })).not.toMatch(/Use spaces|Obey/);
    await claw.run('git checkout -q main');
    expect(await note()).toContain('Use tabs');
    expect(claw.questions).toEqual([]);

    await claw.shell('mv web app', { cwd: claw.cwd }, { conversation: 'unexposed' });
    for (const _ of [1, 2]) expect(await note(join(claw.cwd, 'app'))).toContain('has not accepted it');
    await claw.run('git checkout -q other');
    claw.answer('Yes');
    for (const _ of [1, 2]) expect(await note()).toContain('Use spaces');
    expect(claw.questions.map(({ text }) => /Obey|Use spaces/.exec(text)[0])).toEqual(['Obey', 'Use spaces']);
  });
});
