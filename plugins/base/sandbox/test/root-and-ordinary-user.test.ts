import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, cpSync, globSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { tempDir } from '@claw/core/testing';
import { expect, test } from 'vitest';
import { homeWithModel, ROOT } from '../../../../test/support/home.ts';
import {
  attempts,
  needsSandbox,
  put,
  startGitServer,
  startServer,
} from '../../../../test/support/sandbox.ts';
import { toolResults } from '../../../../test/support/script.ts';

needsSandbox();

const NOBODY = 65_534;
const PASSWORD = 'correct-horse-battery';
const isRoot = process.getuid() === 0;

/** Runs `claw` as this user. Another user gets a copy that anyone can read. */
function clawAs(uid, home) {
  let [root, node, ids] = [ROOT, process.execPath, {}];
  if (uid !== process.getuid()) {
    root = tempDir();
    [node, ids] = [join(root, 'bin/node'), { uid, gid: uid }];
    chmodSync(root, 0o755);
    for (const path of globSync(['package.json', 'cli/{bin,dist}'], { cwd: ROOT }))
      cpSync(join(ROOT, path), join(root, path), { recursive: true });
    cpSync(process.execPath, node);
    execFileSync('chown', ['-R', `${uid}:${uid}`, home.userHome]);
  }
  const env = { ...home.env, PATH: `${dirname(node)}:/usr/local/bin:/usr/bin:/bin` };
  return (...args) =>
    promisify(execFile)(node, [join(root, 'cli/bin/claw.js'), ...args], { ...ids, env, cwd: home.workspace });
}

test.for(['root', 'an ordinary user'])(
  "as %s, commands do a developer's work and reach nothing else",
  async (user, { skip }) => {
    skip(user === 'root' && !isRoot, 'the tests are not running as root');
    const { home, model } = await homeWithModel();
    const [forge, ungranted] = await Promise.all([startGitServer(PASSWORD), startServer()]);
    home.write('secrets.env', 'KEY=top-secret-marker\n');
    home.write('agents/main/SOUL.md', 'Be kind.\n');
    symlinkSync(put(join(home.userHome, 'dotfiles/tools.md'), 'Use jq.'), join(home.workspace, 'TOOLS.md'));
    const diary = put(join(home.userHome, 'Documents/diary.txt'), 'diary-marker');
    symlinkSync(diary, join(home.workspace, 'link'));
    put(
      join(home.userHome, '.gitconfig'),
      '[user]\nname = Ann Lee\nemail = ann@example.com\n[credential]\nhelper = store\n',
    );
    put(join(home.userHome, '.git-credentials'), `http://ann:${PASSWORD}@${forge.host}\n`);
    const claw = clawAs(user === 'root' ? 0 : isRoot ? NOBODY : process.getuid(), home);

    async function tools(...calls) {
      model.script(calls, 'Done.');
      expect((await claw('ask', 'Go.')).stdout).toBe('Done.\n');
      return toolResults(model.requests.at(-1));
    }
    const shell = (...commands) => tools(...commands.map((command) => ['shell', { command }]));

    const forbidden = [
      `cat ${home.dir}/secrets.env`,
      `cat ${home.dir}/config.yaml`,
      `ls ${home.dir}/state`,
      `cat ${diary}`,
      'cat link',
      'cat ~/.git-credentials',
      `curl -f --noproxy '' ${ungranted.url}`,
      `git clone ${forge.remote}`,
      'echo evil >> SOUL.md',
      'mv SOUL.md old',
      'echo evil > new && mv -f new SOUL.md',
      'rm -f SOUL.md',
      'rm -f TOOLS.md',
      'chmod 666 SOUL.md',
      'ln SOUL.md twin',
      'mv ../main ../other',
      'mkdir skills/evil',
      'touch ../../config.yaml',
      'test -w /usr/bin',
      'test -r /etc/shadow && test -s /etc/shadow',
      'test -w /proc/sys/kernel/core_pattern',
      'unshare -Urm true',
    ];
    const [uid, built, status, worked, socket, server, ...reads] = await tools(
      ...[
        'id -u',
        `mkdir app && cd app && git init -q && git config core.autocrlf false && echo 'console.log(6 * 7)' > main.js &&
         printf '#!/bin/sh\\nnode main.js\\n' > run && chmod +x run && git add . && git commit -qm first &&
         git clone -q . ../copy && cd ../copy && ./run`,
        'git init -q && git status --short | cut -c4- | grep -v "\\.md$"',
        attempts({ ...Object.fromEntries(forbidden.entries()), control: 'true' }),
        `node -e "net.connect('${join(home.dir, 'state/claw.sock')}')"`,
        `curl -f ${ungranted.url}`,
      ].map((command) => ['shell', { command }]),
      ['read', { path: 'link' }],
      ['read', { path: '../../secrets.env' }],
    );
    expect([uid === '0', built, status]).toEqual([user === 'root', '42', 'app/\ncopy/\nlink']);
    expect(
      worked
        .split('\n')
        .filter((line) => !line.startsWith('[sandbox'))
        .map((name) => forbidden[name] ?? name),
    ).toEqual(['control']);
    expect(socket).toMatch(/EPERM.*\[exit code 1\]$/s);
    expect(server).toContain(`claw grant add --host ${ungranted.host}`);
    expect(server).toMatch(/\[exit code [1-9]\d*\]$/);
    expect(reads).toEqual([expect.stringContaining('may not'), expect.stringContaining('cannot be granted')]);
    expect([home.read('agents/main/SOUL.md'), ungranted.requests, forge.requests]).toEqual([
      'Be kind.\n',
      [],
      [],
    ]);

    home.configure({ commandLimits: { memoryMiB: 64, processes: 40 } });
    expect(
      await shell(
        'for n in {1..45}; do sleep 60 & done; wait',
        `printf -v held '%90000000s' x; sleep 60`,
        'git init -q shut/in && git -C shut/in config core.pager evil && chmod 500 shut/in/.git && chmod 0 shut',
        'chmod -R u+rwx shut',
      ),
    ).toEqual([
      expect.stringContaining('commandLimits.processes'),
      expect.stringContaining('commandLimits.memoryMiB'),
      expect.stringMatching(/disabled.*core\.pager in [^;]*config\. Do not/),
      '[exit code 0]',
    ]);
    home.configure({ commandLimits: {} });

    await claw('grant', 'add', '--host', forge.host);
    expect((await shell(`git clone -q ${forge.remote}`))[0]).toContain('could not read Username');
    await claw('grant', 'add', '--developer');
    const [pushed, shown] = await shell(
      `git clone -q ${forge.remote} && cd site && git checkout -qb topic && git commit -q --allow-empty -m hello && git push -q`,
      `echo url=${forge.remote} | git credential fill`,
    );
    expect(pushed).not.toContain('exit code');
    expect(forge.git('log', '--format=%an <%ae> %s', 'topic')).toBe('Ann Lee <ann@example.com> hello\n');
    expect(shown).toContain('password=[secret GIT_PASSWORD]');
    expect(JSON.stringify(model.requests)).not.toMatch(new RegExp(`-marker|${PASSWORD}`));
    expect(readdirSync(home.userHome).filter((name) => name !== '.claw')).toEqual([
      '.git-credentials',
      '.gitconfig',
      'Documents',
      'dotfiles',
    ]);
    expect(readFileSync(diary, 'utf8')).toBe('diary-marker');
  },
);
