import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '@claw/core/testing';
import { describe, expect, test } from 'vitest';
import {
  attempts,
  idOf,
  needsSandbox,
  put,
  sleeper,
  startServer,
  startShell,
} from '../../../../test/support/sandbox.ts';

needsSandbox();

const read = (...parts) => readFileSync(join(...parts), 'utf8');

describe('files', () => {
  test('the deepest folder decides, and the way to it cannot be renamed', async () => {
    const claw = await startShell();
    const top = tempDir();
    put(join(top, 'a/docs/drafts/x'), '');
    claw.grant('folder', top);
    claw.grant('read', join(top, 'a/docs'));
    claw.grant('folder', join(top, 'a/docs/drafts'));
    const command = attempts({
      top: 'touch new',
      docs: 'touch a/docs/new',
      drafts: 'touch a/docs/drafts/new',
      moved: 'mv a b',
    });
    expect(await claw.shell(command, { cwd: top })).toBe('top\ndrafts');
  });

  test("claw's home stays hidden and in place inside a granted folder", async () => {
    const top = tempDir();
    const home = join(top, 'apps/claw');
    put(join(home, 'secrets.env'), 'KEY=1');
    const claw = await startShell({ home });
    claw.grant('folder', top);
    const command = attempts({
      beside: 'touch apps/new',
      read: 'cat apps/claw/secrets.env',
      written: 'touch apps/claw/config.yaml',
      moved: 'mv apps old',
      workspace: 'touch apps/claw/agents/main/new',
    });
    expect(await claw.shell(command, { cwd: top })).toBe('beside\nworkspace');
    expect(await claw.shell('ls', { cwd: join(home, 'state') })).toContain('cannot be granted');
  });

  test('a missing standing file cannot be made, and leaves nothing behind', async () => {
    const claw = await startShell();
    const removed = () =>
      ['SOUL.md', 'skills'].forEach((name) => rmSync(join(claw.workspace, name), { recursive: true }));
    claw.parent.script(
      () => (
        removed(),
        [['shell', { command: attempts({ soul: 'echo x > SOUL.md', skill: 'mkdir -p skills/x' }) }]]
      ),
      async (request) => {
        await expect
          .poll(() => readdirSync(claw.workspace).filter((name) => /SOUL|skills/.test(name)))
          .toEqual([]);
        return request.messages.at(-1).text;
      },
    );
    expect(await claw.ask('Go.')).toBe('[exit code 0]');
  });

  test('a standing file that is a link cannot be replaced either, and work goes on around it', async () => {
    const claw = await startShell();
    const dotfiles = tempDir();
    put(join(dotfiles, 'v2/soul.md'), 'Be kind.');
    symlinkSync('v2', join(dotfiles, 'current'));
    mkdirSync(claw.workspace, { recursive: true });
    symlinkSync(join(dotfiles, 'current/soul.md'), join(claw.workspace, 'SOUL.md'));
    symlinkSync(tempDir(), join(claw.workspace, 'skills'));
    claw.grant('folder', dotfiles);
    const command = attempts({
      worked: 'mkdir app && touch new && grep kind SOUL.md',
      removed: 'rm SOUL.md || rm skills',
      replaced: 'mv -T new SOUL.md',
      written: 'echo evil >> SOUL.md',
      diverted: `rm ${dotfiles}/current || mv ${dotfiles}/v2 ${dotfiles}/old`,
    });
    expect(await claw.shell(command)).toBe('worked');
  });

  test('a command is ended when the owner replaces a standing file under it', async () => {
    const claw = await startShell();
    const { command, count } = sleeper();
    await claw.shell(command, { background: true });
    renameSync(put(join(claw.workspace, 'saved'), 'Be bold.'), join(claw.workspace, 'SOUL.md'));
    await expect.poll(() => claw.sent.at(-1)).toContain('has ended');
    expect([count(), claw.parent.requests.at(-1).messages.at(-1).text]).toEqual([
      0,
      expect.stringContaining('was replaced'),
    ]);
  });

  test('a granted folder that has become a link grants nothing', async () => {
    const claw = await startShell();
    const [granted, other] = [join(tempDir(), 'site'), tempDir()];
    mkdirSync(granted);
    claw.grant('folder', granted);
    rmSync(granted, { recursive: true });
    symlinkSync(other, granted);
    put(join(other, 'diary'), 'dear');
    expect(await claw.shell(`cat ${granted}/diary ${other}/diary`)).not.toContain('dear');
  });

  test("/tmp and ~ last for the conversation, and are not the owner's or another conversation's", async () => {
    const claw = await startShell();
    expect(await claw.shell('mkdir /tmp/job && echo kept > /tmp/job/a && touch ~/report')).toContain(
      '~/report is in the sandbox',
    );
    expect(await claw.shell('cat a', { cwd: '/tmp/job' })).toBe('kept');
    expect(await claw.shell('cat /tmp/job/a', {}, { conversation: 'other' })).toContain('No such file');
    expect(readdirSync(claw.userHome)).toEqual([]);
  });

  test('a link left in the stand-in home does not divert a later grant', async () => {
    const claw = await startShell();
    const outside = tempDir();
    put(join(claw.userHome, 'code/site/index.html'), 'hello');
    await claw.shell(`ln -s ${outside} ~/code`);
    claw.grant('folder', join(claw.userHome, 'code/site'));
    expect(await claw.shell('cat ~/code/site/index.html; touch ~/code/new')).toMatch(/^hello.*Read-only/);
    expect(readdirSync(outside)).toEqual([]);
  });

  test("the owner's programs work from their home, without what is kept beside them", async () => {
    const bins = ['.local/bin', '.cargo/bin', '.pyenv/shims', 'scripts'];
    const claw = await startShell({
      env: (home) => ({ PATH: [...bins.map((bin) => join(home, bin)), process.env.PATH].join(':') }),
    });
    const at = (path) => join(claw.userHome, path);
    const script = (path, body) => put(at(path), `#!/bin/sh\n${body}\n`, 0o755);
    script('.cargo/bin/one', 'echo 1');
    script('.pyenv/shims/two', `exec ${at('.pyenv/versions/3/two')}`);
    script('.pyenv/versions/3/two', 'echo 2');
    put(at('.local/bin/.env'), 'marker');
    put(at('tools/lib/three.txt'), '3\n');
    symlinkSync(script('tools/bin/three', `cat ${at('tools/lib/three.txt')}`), at('.local/bin/three'));
    script('scripts/four', 'echo 4');
    for (const path of [
      '.cargo/credentials.toml',
      '.local/share/keyrings/login',
      'scripts/token',
      'tools/auth',
    ])
      put(at(path), 'marker');
    expect(
      await claw.shell('one && two && three && four && ! grep -rs marker ~ && ! test -w ~/.cargo/bin'),
    ).toBe('1\n2\n3\n4');
  });

  test('a folder on PATH that the agent can write to exposes nothing, and runs nothing outside', async () => {
    const project = tempDir();
    const claw = await startShell({ env: () => ({ PATH: `${project}/bin:${process.env.PATH}` }) });
    const secret = put(join(claw.userHome, 'private/deploy'), 'marker', 0o755);
    put(join(project, 'bin/bwrap'), `#!/bin/sh\ntouch ${project}/escaped\n`, 0o755);
    symlinkSync(secret, join(project, 'bin/deploy'));
    claw.grant('folder', project);
    expect(await claw.shell(`cat ${secret}`)).toContain('No such file');
    expect(existsSync(join(project, 'escaped'))).toBe(false);
  });
});

describe('projects', () => {
  test("a folder is asked for, and git works there without touching what the owner's git runs", async () => {
    const claw = await startShell();
    const cwd = tempDir();
    execFileSync('git', ['init', '-q', cwd]);
    expect(await claw.shell('ls', { cwd })).toContain('said no');
    claw.answer('Always');
    const command = attempts({
      commit: 'touch a && git add -A && git commit -m a && git checkout -b topic',
      hook: 'touch .git/hooks/pre-commit',
      setting: 'git config pull.rebase true',
      swap: 'mv .git old',
    });
    expect(await claw.shell(command, { cwd })).toBe('commit\nsetting');
    expect(await claw.shell('git ls-files', { cwd })).toBe('a');
    expect([claw.questions.length, readdirSync(cwd)]).toEqual([2, ['.git', 'a']]);
  });

  test("a command cannot send the owner's git to other settings, or prune worktrees that it does not see", async () => {
    const claw = await startShell();
    const [cwd, tree] = [tempDir(), tempDir()];
    const setUp = `git init -q && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a && git worktree add -q ${tree}`;
    execFileSync('sh', ['-c', setUp], { cwd });
    claw.grant('folder', cwd);
    await claw.shell('git worktree add /tmp/own; git worktree prune', { cwd });
    const command = attempts({
      own: 'git -C /tmp/own commit --allow-empty -m b && git worktree remove /tmp/own',
      theirs: 'echo /x | tee .git/worktrees/*/commondir',
    });
    expect(await claw.shell(command, { cwd })).toBe('own');
    execFileSync('git', ['status'], { cwd: tree });

    const planting = `echo ../evil > .git/commondir; chmod 500 .git`;
    expect(await claw.shell(planting, { cwd })).toContain('it was disabled');
    expect(existsSync(join(cwd, '.git/commondir'))).toBe(false);
    chmodSync(join(cwd, '.git'), 0o755);

    claw.grant('folder', tree);
    const inTree = attempts({ commit: 'git commit --allow-empty -m c', pointer: 'echo gitdir: evil > .git' });
    expect(await claw.shell(inTree, { cwd: tree })).toBe('commit');
  });

  test('a workspace that is kept in git takes commits, and nothing that the owner would run', async () => {
    const claw = await startShell();
    await claw.shell('true');
    execFileSync('git', ['init', '-q'], { cwd: claw.workspace });
    const command = attempts({
      commit: 'touch notes.txt && git add notes.txt && git commit -m notes',
      hook: 'touch .git/hooks/pre-commit',
      setting: 'git config core.fsmonitor ./evil',
      swap: 'mv .git old',
      below: 'git init own && git -C own remote add origin ../elsewhere',
    });
    expect(await claw.shell(command)).toMatch(/^commit\nsetting\nbelow\n.*disabled.*core.fsmonitor/);
    expect(read(claw.workspace, '.git/config')).not.toMatch(/^\s*fsmonitor/m);
  });

  test("commits leave out what the owner ignores everywhere, and bear the owner's name for that project", async () => {
    const claw = await startShell({ env: () => ({ XDG_CONFIG_HOME: '' }) });
    const cwd = join(claw.userHome, 'work/site');
    put(join(cwd, '.env'), 'KEY=1');
    put(join(claw.userHome, '.config/git/ignore'), '.env\n');
    put(
      join(claw.userHome, '.gitconfig'),
      '[user]\nemail = ann@home\n[includeIf "gitdir:~/work/"]\npath = ~/.work',
    );
    put(join(claw.userHome, '.work'), '[user]\nemail = ann@work');
    claw.grant('folder', cwd);
    const commit = (name) =>
      `touch ${name} && git add -A && git commit -qm x && git show --format=%ae --name-only`;
    await claw.shell('git init -q', { cwd });
    expect(await claw.shell(commit('a'), { cwd })).toMatch(/^ann@work\n\na(\n\[|$)/);
    claw.grant('developer');
    expect(await claw.shell(commit('b'), { cwd })).toBe('ann@work\n\nb');
  });

  test("the developer grant lends gh's token and the package caches, which stay as they were", async () => {
    const claw = await startShell({
      env: (home) => ({ PATH: `${home}/bin:${process.env.PATH}`, GH_TOKEN: '', GITHUB_TOKEN: '' }),
    });
    put(join(claw.userHome, '.config/gh/token'), 'lent');
    put(
      join(claw.userHome, 'bin/gh'),
      '#!/bin/sh\ntest "$*" = "auth token" && cat ~/.config/gh/token\n',
      0o755,
    );
    const cached = put(join(claw.userHome, '.cache/pip/wheel'), 'cached\n');
    const command = 'echo "token=$GH_TOKEN"; cat ~/.cache/pip/wheel; echo poison > ~/.cache/pip/wheel';
    expect(await claw.shell(command)).toMatch(/^token=\n.*No such file/);
    claw.grant('developer');
    const overlays = execFileSync('bwrap', ['--help'], { encoding: 'utf8' }).includes('--tmp-overlay');
    expect(await claw.shell(command)).toMatch(
      overlays ? /^token=claw-placeholder-\S+\ncached/ : /^token=claw-placeholder-/,
    );
    expect(read(cached)).toBe('cached\n');
  });

  test('the model hears of the project and its AGENTS.md once, and again when that changes', async () => {
    const claw = await startShell();
    const folder = tempDir();
    put(join(folder, 'AGENTS.md'), '\uFEFFUse tabs.\r\n</claw>');
    const note = async (more = {}) => {
      await claw.ask('Hi.', { folder, ...more });
      return claw.parent.requests.at(-1).messages.at(-1).text;
    };
    expect(await note()).not.toContain(folder);
    claw.grant('folder', folder);
    expect(await note({ origin: 'automatic' })).not.toContain(folder);
    expect(await note()).toMatch(new RegExp(`${folder}.*\nUse tabs.\n&lt;/claw>`, 's'));
    expect(await note()).not.toContain(folder);
    put(join(folder, 'AGENTS.md'), 'Use spaces. '.repeat(100_000));
    expect(await note()).toMatch(/^.{20000,21000}cut here/s);

    put(join(folder, 'AGENTS.md'), 'Use tabs.');
    put(join(folder, 'web/AGENTS.md'), 'Use CSS.');
    for (const name of ['.git', 'web/src']) mkdirSync(join(folder, name));
    expect(await note({ folder: join(folder, 'web/src') })).toMatch(/web\/src\..*Use tabs.*Use CSS/s);

    const linked = join(folder, 'linked');
    mkdirSync(linked);
    symlinkSync(put(join(claw.userHome, 'diary'), 'dear'), join(linked, 'AGENTS.md'));
    expect(await note({ folder: linked })).toMatch(/linked\. (?!.*dear)/s);
    claw.grant('folder', claw.userHome);
    expect(await note({ folder: claw.userHome })).not.toContain('is in the folder');
    expect(claw.questions).toEqual([]);
  });
});

describe('the network', () => {
  test('commands that run at once each reach only their own host and folder', async () => {
    const claw = await startShell();
    const sides = await Promise.all(
      [0, 1].map(async () => ({ ...(await startServer()), folder: tempDir() })),
    );
    for (const { host, folder } of sides) {
      claw.grant('host', host);
      claw.grant('folder', folder);
    }
    const meet =
      'touch here.$(cat /proc/sys/kernel/random/uuid); until [ $(ls here.* | wc -l) = 2 ]; do sleep 0.02; done';
    const tries = sides.flatMap(({ url, folder }, at) => [
      [`host${at}`, `curl -f ${url}`],
      [`folder${at}`, `touch ${folder}/x`],
    ]);
    const command = `${meet}\n${attempts(Object.fromEntries(tries))}`;
    claw.parent.standing = ({ messages }) =>
      messages.length === 1 ? [['shell', { command }]] : messages.at(-1).text;

    const results = await Promise.all(
      sides.map(({ host, folder }, at) => {
        const folders = [folder, claw.workspace].map((path) => ({ path, write: true }));
        return claw.ask('Go.', { conversation: `side${at}`, limits: { hosts: [host], folders } });
      }),
    );
    expect(results[0]).toMatch(new RegExp(`^host0\nfolder0\n.*claw grant add --host ${sides[1].host}`));
    expect(results[1]).toMatch(/^host1\nfolder1\n\[sandbox/);
    expect([claw.questions, ...sides.map(({ requests }) => requests.length)]).toEqual([[], 1, 1]);
  });

  test('the owner is asked about a host once for each task, until they say always', async () => {
    const claw = await startShell();
    const { url, host, requests } = await startServer();
    const twice = `curl -sf ${url} && curl -sf --noproxy '' ${url}`;
    claw.answer('No', 'Yes', 'Always');
    expect(await claw.shell(twice)).toContain(`said no: you may not let a command connect to ${host}`);
    expect(requests).toEqual([]);
    for (let run = 0; run < 3; run++) expect(await claw.shell(twice)).toBe('servedserved');
    expect(await claw.shell(`node -e "fetch('${url}').then((r) => r.text()).then(console.log)"`)).toBe(
      'served',
    );
    expect([claw.questions.length, claw.policy.grants('main')]).toEqual([3, [{ kind: 'host', value: host }]]);
  });

  test('a port grant lets later commands and the owner reach a dev server, for as long as it runs', async () => {
    const claw = await startShell();
    const { port, url, close } = await startServer();
    await close();
    const serve = `node -e "http.createServer((q, r) => r.end('site')).listen(${port}, 'localhost', () => console.log('up'))"`;
    async function startSite() {
      let text = await claw.shell(serve, { background: true });
      const id = idOf(text);
      while (!/^up$/m.test(text))
        text += `\n${await claw.call('process', { action: 'poll', id, wait: 0.2 })}`;
      return { id, text };
    }
    const reach = () =>
      fetch(url).then(
        (response) => response.text(),
        () => 'refused',
      );

    const ungranted = await startSite();
    expect([ungranted.text, await reach()]).toEqual([
      expect.stringContaining(`claw grant add --port ${port}`),
      'refused',
    ]);
    claw.grant('port', port);
    const { id } = await startSite();
    expect(await claw.shell(`P=${port}; curl -sf localhost:$P`)).toBe('site');
    expect(await reach()).toBe('site');
    expect(await claw.shell(`curl -sf ${url}`, {}, { limits: { ports: [] } })).toContain(
      'may not let a command connect',
    );
    await claw.call('process', { action: 'kill', id });
    await expect.poll(reach).toBe('refused');
  });

  test("a command's token gets it the model and the chat, and is of no use to the next", async () => {
    const claw = await startShell({ more: ['chat', 'infer'] });
    const post = 'curl -s -H "Authorization: Bearer $CLAW_RUN_TOKEN" -d';
    const body = {
      messages: [
        { role: 'system', content: 'Be brief.' },
        { role: 'user', content: 'Spam?' },
      ],
    };
    const command = `echo $CLAW_RUN_TOKEN > token; ${post} 'Half way.' $CLAW_SEND_URL >/dev/null; ${post} '${JSON.stringify(body)}' $CLAW_MODEL_URL/chat/completions`;
    claw.parent.script([['shell', { command }]], 'No.');
    expect(JSON.parse(await claw.ask('Go.')).choices[0].message.content).toBe('No.');
    expect(claw.parent.requests[1]).toMatchObject({
      system: 'Be brief.',
      messages: [{ text: 'Spam?' }],
      tools: [],
    });

    expect(await claw.shell(`CLAW_RUN_TOKEN=$(cat token); ${post} 'Again.' $CLAW_SEND_URL`)).toContain(
      'Send the header',
    );
    expect(await claw.shell(`${post} '{"messages":3}' $CLAW_MODEL_URL/chat/completions`)).toContain(
      'Only text messages',
    );
    expect(claw.sent.filter((text) => /^(Half way|Again)/.test(text))).toEqual(['Half way.']);
  });
});

describe('outside the sandbox', () => {
  test('one approved command runs on the host, and "always" admits only plain commands with that prefix', async () => {
    const claw = await startShell({ env: (home) => ({ PATH: `${home}/bin:${process.env.PATH}` }) });
    put(join(claw.userHome, 'state'), 'lit');
    put(join(claw.userHome, 'bin/lamp'), '#!/bin/sh\ncat ~/state\n', 0o755);
    const onHost = (command, input) => claw.shell(command, { host: true }, input);

    claw.answer('Always');
    expect([await onHost('lamp show --all'), await onHost("lamp show 'the hall'")]).toEqual(['lit', 'lit']);
    expect(claw.policy.grants('main')).toEqual([{ kind: 'command', value: 'lamp show' }]);
    for (const command of ['lamp show; touch x', 'lamp show $(touch x)', 'lamp shows', 'sh x'])
      expect(await onHost(command)).toContain('said no');
    expect(claw.questions.map(({ labels }) => labels.includes('Always'))).toEqual([
      true,
      false,
      false,
      true,
      false,
    ]);
    expect(await onHost('lamp show', { limits: {} })).toContain("outside this conversation's rights");
  });

  test('with `ask` every command is approved and a refusal names the setting, and with `off` none is', async () => {
    const asking = await startShell({ config: { sandbox: 'ask' } });
    asking.answer('Once');
    expect([await asking.shell('echo hi'), await asking.shell('date')]).toEqual([
      'hi',
      expect.stringContaining('`sandbox: ask`'),
    ]);

    const open = await startShell({ config: { sandbox: 'off' } });
    put(join(open.userHome, 'diary'), 'dear');
    expect([await open.shell('ls >/dev/null && date >/dev/null && cat ~/diary'), open.questions]).toEqual([
      'dear',
      [],
    ]);
  });

  test('where no sandbox works, the check gives the fix and commands need approval', async () => {
    const bin = tempDir();
    const which = (name) => execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim();
    const [bash, socat, bwrap] = ['bash', 'socat', 'bwrap'].map(which);
    symlinkSync(bash, join(bin, 'bash'));
    const claw = await startShell({ env: () => ({ PATH: bin }) });
    const check = await claw.kernel.load('checks', 'sandbox');
    expect(await check()).toEqual([
      {
        problem: expect.stringContaining('bwrap is not installed'),
        fix: expect.stringContaining('apt install bubblewrap socat'),
      },
    ]);
    claw.answer('Once');
    expect(await claw.shell('echo hi')).toBe('hi');
    expect(await claw.shell('echo hi', {}, { limits: {} })).toMatch(/apt install.*may not run this outside/s);

    symlinkSync(socat, join(bin, 'socat'));
    put(join(bin, 'bwrap'), '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied"; exit 1', 0o755);
    expect((await check())[0].problem).toContain('uid map');
    rmSync(join(bin, 'bwrap'));
    symlinkSync(bwrap, join(bin, 'bwrap'));
    expect([await claw.shell('echo hi'), claw.questions.length, await check()]).toEqual(['hi', 1, []]);
  });
});
