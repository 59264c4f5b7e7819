// What the benchmark of commands times, in order. Each task checks its result, so that a failure is never timed.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { serveModel } from '../fakes/model-server.ts';
import { GATEWAY, ROOT, times, type Year } from './year.ts';

/** Times some work, and adds a row to the table. `prepare` runs before each sample, off the clock. */
export type Time = (
  title: string,
  work: () => Promise<unknown>,
  options?: { prepare?: () => unknown; once?: boolean },
) => Promise<void>;

/** The conversation that holds the imported messages. */
const PAST = 'main/openclaw/owner';
const CRONTAB = '#!/bin/sh\nif [ "$1" = -l ]; then cat "$HOME/crontab"; else cat > "$HOME/crontab"; fi\n';

function commands(home: Year, time: Time) {
  return (
    line: string,
    expected: RegExp,
    { title = `\`claw ${line}\``, ...options }: Parameters<Time>[2] & { title?: string } = {},
  ) => time(title, async () => assert.match(await home.run(...line.split(' ')), expected), options);
}

export async function moveIn(home: Year, time: Time): Promise<void> {
  const command = commands(home, time);
  home.writeOpenClaw();
  await command('import openclaw --yes', /messages/, { title: '`claw import openclaw`', once: true });
  await command('memory search w900', /w900/, {
    title: '`claw memory search`, building its index',
    once: true,
  });
  await home.liveIn();
}

export async function lookAround(home: Year, time: Time): Promise<void> {
  const command = commands(home, time);
  await command('--help', /Usage/);
  await command('__complete sk', /skill/, { title: 'Completing a word in the shell' });
  await command('ask hi', /ok/);
  await command('infer hi', /ok/);
  await command('doctor', /./);
  await command('config set timeoutSeconds 900', /./, { title: '`claw config set`' });
  await command('history list', /main\/owner/);
  await command(`history show ${PAST}`, /## /, { title: '`claw history show`' });
  await command('history search w900 w15', /main/, { title: '`claw history search`' });
  await command('history search walrus', /No message/, { title: 'The same for a word that was never said' });
  await command(`history export ${PAST}`, /"role"/, { title: '`claw history export`' });
  await command('receipts', /answered/);
  await command('usage', /mock/);
  await command('memory search w900 w15 w3', /w900/, { title: '`claw memory search`' });
  await command('skill list', /skill-99/);
  await command('skill search w15 --installed', /skill-/, { title: '`claw skill search --installed`' });
  await command('plugin list', /inbox/);
  await command('job list', /job-29/);
}

export async function install(home: Year, time: Time): Promise<void> {
  const command = commands(home, time);
  const name = () => `new-${randomUUID().slice(0, 8)}`;
  await command('skill install ./skill --yes', /new-/, {
    title: '`claw skill install`, from a folder',
    prepare: () => home.write('skill/SKILL.md', home.skill(name())),
  });
  home.write('plugin/index.js', 'export default () => {};');
  await command('plugin install ./plugin --yes', /new-/, {
    title: '`claw plugin install`, from a folder',
    prepare: () =>
      home.write('plugin/package.json', {
        name: name(),
        version: '1.0.0',
        type: 'module',
        claw: { api: '^1.0.0' },
      }),
  });
}

export async function automate(home: Year, time: Time): Promise<void> {
  const command = commands(home, time);
  cpSync(join(ROOT, 'docs/example-fleet'), join(home.dir, 'fleet'), { recursive: true });
  times(30 * home.scale, (index) => home.write(`fleet/shared/part-${index}.txt`, home.words(2000)));
  home.write('bin/crontab', CRONTAB, 0o755);
  await command('deploy fleet/shopping --yes --yes-updates', /shopping/, {
    title: '`claw deploy` of 30 files, one changed',
    prepare: () => (home.write('crontab', ''), home.write('fleet/shared/part-0.txt', randomUUID())),
  });
  await command('cron sync --yes', /digest/, {
    title: '`claw cron sync`',
    prepare: () => home.write('crontab', ''),
  });

  const count = 20 * home.scale;
  const next = (index) => (index + 1 < count ? `s${index + 1}` : 'end');
  home.write('flow/step.sh', `#!/bin/sh\necho '{"status": "ok"}'\n`, 0o755);
  home.write('flow/chain.json', {
    version: 1,
    steps: times(count, (index) => ({ id: `s${index}`, script: 'step.sh', next: next(index) })),
  });
  await command('flow run flow/chain.json', new RegExp(`"steps_run": ?${count}`), {
    title: '`claw flow run` of 20 shell scripts',
  });
}

export async function serve(home: Year, time: Time): Promise<void> {
  const command = commands(home, time);
  const article = times(100 * home.scale, () => `<p>${home.words(60)}.</p>`).join('');
  const page = `<!doctype html><title>Tides</title><article><h1>Tides</h1>${article}</article>`;
  const site = await serveModel(
    async (_, response) => void response.setHeader('content-type', 'text/html').end(page),
    () => {},
  );
  const turn = (title: string, tool: string, args: object, expected: RegExp, once = false) =>
    time(
      `A turn with ${title}`,
      async () => {
        home.model.script([[tool, args]], ({ messages }) =>
          JSON.stringify(messages.at(-1).content).slice(0, 2000),
        );
        assert.match(await home.say('Use the tool.'), expected);
      },
      { prepare: () => home.say('/new'), once },
    );

  try {
    await home.run('grant', 'add', '--host', new URL(site.origin).host, '--yes');
    home.write('.claw/agents/main/list.txt', 'Milk and bread.');
    await time('`claw gateway start`, until ready', () => home.startGateway(), {
      prepare: () => home.stopGateway(),
    });
    await command('gateway status', /running/i);
    await command('gateway logs', /Ready/);
    await time('`/doctor`', () => home.say('/doctor'));
    await time('`/new`', () => home.say('/new'));
    await time('The first turn after `/new`', () => home.say('hi'), { prepare: () => home.say('/new') });
    await time('A later turn', () => home.say('hi'));
    await turn('`read`', 'read', { path: 'list.txt' }, /Milk/);
    await turn('`shell`, in the sandbox', 'shell', { command: 'cat list.txt' }, /Milk/);
    await turn('a `memory` search', 'memory', { action: 'search', text: 'w900 w15 w3' }, /w900/);
    await turn('an MCP tool', 'mcp__office__report_7', { year: 2026 }, /report_7 .*2026/);
    await turn('`web_fetch` of a 30 kB article', 'web_fetch', { url: site.origin }, /Tides/);
    const open = { action: 'open', url: site.origin };
    await turn('`browser`, starting Chromium for it', 'browser', open, /Tides/, true);
    await turn('`browser`, once that runs', 'browser', open, /Tides/);
    await time('A turn on pi', async () => assert.equal(await home.say('hi', { model: 'coder' }), 'ok'));
    let link: string;
    await time("The web app's first page, without drawing", () => openWebApp(link), {
      prepare: async () => (link = await home.run('web', '--print')),
    });
  } finally {
    await Promise.all([home.stopGateway(), site.close()]);
  }
}

/** The requests that the page makes until it has the chat. */
async function openWebApp(link: string): Promise<void> {
  const get = (path: string, init?: RequestInit) => fetch(GATEWAY + path, init);
  await Promise.all(['/', '/web/main.js', '/web/style.css'].map(async (path) => (await get(path)).text()));
  const body = new FormData();
  body.set('code', /#link=(\S+)/.exec(link)[1]);
  const signedIn = await get('/web/api/sign-in', { method: 'POST', body });
  const headers = {
    cookie: signedIn.headers.get('set-cookie').split(';')[0],
    'x-claw-key': (await signedIn.json()).key,
  };
  await (await get('/web/api/welcome', { headers })).json();
  const updates = (await get('/web/api/chat/main/updates', { headers })).body.getReader();
  assert.match(Buffer.from((await updates.read()).value).toString(), /"items"/);
  await updates.cancel();
}

export async function backUp(home: Year, time: Time): Promise<void> {
  const command = commands(home, time);
  const prepare = () => rmSync(join(home.dir, 'claw.tgz'), { force: true });
  await command('backup claw.tgz --secrets', /Wrote/, { title: '`claw backup`', prepare });
  await command('restore claw.tgz --yes', /Restored/, { title: '`claw restore`', once: true });
}
