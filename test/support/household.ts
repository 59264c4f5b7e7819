import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { inlinePlugin, tempDir } from '@claw/core/testing';
import { expect, onTestFinished, vi } from 'vitest';
import { runCommand } from './commands.ts';
import { ACCOUNT, CLIENT, startGoogle } from '../fakes/google.ts';
import { listen } from '../fakes/listen.ts';
import { SEARCH_KEY, startBrave } from '../fakes/search.ts';
import { ROOT } from './home.ts';
import { put } from './sandbox.ts';
import { startClaw } from './subagents.ts';
import { bundledPlugin } from './plugins.ts';

const PLUGINS =
  `sandbox tool-shell chat jobs scheduler tool-schedule tool-message memory tool-memory compaction
  skills goals eyes tool-web tool-browser google mcp undo`.split(/\s+/);
const FILE_SERVER = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
const OWNER = { chat: 'ann', direct: true, sender: { id: 'ann', name: 'Ann' } };
export const CONVERSATION = 'main/owner';

/**
 * A well-equipped claw on default settings, in this process: mail, a calendar, web search, a browser, an MCP server and
 * a granted project. The test plays the model, and the owner in a chat app, who gives `answer` to every question.
 */
export async function startHousehold({
  search = () => [],
  page = () => new Response(),
  secrets = {},
  files = {},
} = {}) {
  const userHome = realpathSync(tempDir());
  vi.stubEnv('HOME', userHome);
  onTestFinished(() => void vi.unstubAllEnvs());
  const [google, brave] = [await startGoogle(), await startBrave(search)];
  // Stand-ins do not reach into the browser's own process, so all that it asks for ends here.
  const browsed = await listen(page);
  const shared = tempDir();
  const [questions, sent] = [[], []];
  let link;

  const channels = { app: { description: 'A chat app', settings: { type: 'object' } } };
  const channel = inlinePlugin('channel-app', { api: '*', contributes: { channels } }, (ctx) =>
    ctx.add('channels', 'app', {
      async connect(given) {
        link = given;
        return { limits: {}, send: async (piece) => hear(piece), close: async () => {} };
      },
    }),
  );
  function hear({ text, buttons = [] }) {
    if (!buttons.some(({ reply }) => reply.startsWith('/deny'))) return void sent.push(text);
    questions.push(text);
    const pressed = buttons.find(({ label }) => label === household.answer) ?? buttons[0];
    void link.receive({ ...OWNER, id: crypto.randomUUID(), text: pressed.reply });
  }

  const claw = await startClaw({
    plugins: [channel, ...PLUGINS.map((name) => bundledPlugin(name))],
    config: {
      timeZone: 'UTC',
      channels: { app: {} },
      browser: { proxy: browsed.url },
      webSearch: { provider: 'brave', baseUrl: brave.url },
      mcpServers: { files: { command: process.execPath, args: [FILE_SERVER, shared] } },
      google: {
        account: ACCOUNT,
        clientId: CLIENT.client_id,
        clientSecretEnv: 'SECRET',
        refreshTokenEnv: 'REFRESH',
        gmail: true,
        calendar: true,
        apiRoot: google.url,
      },
    },
    secrets: {
      SECRET: CLIENT.client_secret,
      REFRESH: google.signedIn(),
      BRAVE_API_KEY: SEARCH_KEY,
      ...secrets,
    },
  });
  const [outbox, jobs] = await Promise.all(['outbox', 'jobs'].map((name) => claw.kernel.find(name)));

  const cli = (name, args, options) => runCommand(claw.kernel, name, args, options, userHome);

  async function idle() {
    const isIdle = () => !claw.store.get('SELECT 1 FROM inbox_inputs WHERE outcome IS NULL OR untold');
    await expect.poll(isIdle, { interval: 2 }).toBe(true);
    await outbox.flush();
  }

  /** The owner writes, the model takes these steps and says that it is done. Returns the results of its calls. */
  async function task(message, ...steps) {
    const [newest] = claw.history.recent(CONVERSATION, 0);
    claw.parent.script(...steps, 'Done.');
    await say(message);
    const stored = claw.history.since(newest?.id ?? 0, 1000, CONVERSATION).map((each) => each.message);
    return stored.filter(({ role }) => role === 'tool');
  }

  async function say(message) {
    await link.receive({
      ...OWNER,
      id: crypto.randomUUID(),
      ...(message.text ? message : { text: message }),
    });
    await idle();
  }

  const household = {
    ...claw,
    userHome,
    /** The folder of the MCP server. */
    shared,
    project: join(userHome, 'project'),
    browsed,
    google,
    jobs,
    questions,
    sent,
    answer: 'No',
    cli,
    idle,
    say,
    task,
  };

  for (const [path, text] of Object.entries(files)) claw.write(path, text);
  put(join(household.project, 'AGENTS.md'), 'Run the tests.\n');
  claw.policy.grant('main', { kind: 'folder', value: household.project });
  await (
    await claw.kernel.load('daemons', 'channels')
  )();
  await cli('pair add', ['app', 'ann'], { owner: true });
  await task('Hello', [['mcp__files__connect', {}]]);
  return household;
}
