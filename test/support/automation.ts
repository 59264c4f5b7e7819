import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { inlinePlugin, scriptedModel, testKernel } from '@claw/core/testing';
import { onTestFinished, vi } from 'vitest';
import { runCommand } from './commands.ts';
import { put } from './sandbox.ts';
import { bundledPlugin } from './plugins.ts';

const PLUGINS = `store history outbox inbox policy sandbox models agent chat workspace tool-files tool-shell
  jobs scheduler tool-schedule heartbeat hooks tool-message`.split(/\s+/);

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Time stands still from here on, until the test moves it. */
export function freezeTime(at: string) {
  vi.useFakeTimers({ now: new Date(at), toFake: ['Date', 'setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

/** Like `expect.poll`, but it leaves a frozen clock alone. */
export async function until(condition: () => unknown) {
  while (!condition()) await setImmediate();
}

/** The real plugins and their daemons on the real kernel, with two chat channels on which Ann is the owner. */
export async function startGateway({
  config = {},
  plugins = [],
  secrets = {},
  home = '',
  role = 'command',
} = {}) {
  const replies = [];
  const model = scriptedModel(
    ...Array.from({ length: 1000 }, () => (request) => {
      const next = replies.shift() ?? claw.standing;
      return typeof next === 'function' ? next(request) : next;
    }),
  );
  const links = {};
  const sent = [];
  const channels = { app: { description: 'A chat app', settings: { type: 'object' } } };
  const channel = inlinePlugin('channel-app', { api: '*', contributes: { channels } }, (ctx) =>
    ctx.add('channels', 'app', {
      async connect(link) {
        links[link.name] = link;
        async function send({ to, text }) {
          if (claw.refusal) throw claw.refusal;
          sent.push({ ...to, text, at: Date.now() });
        }
        return { limits: {}, send, close: async () => {} };
      },
    }),
  );
  const built = PLUGINS.map((name) => bundledPlugin(name));
  const started = testKernel([...built, model, channel, ...plugins], {
    config: { model: 'scripted/any', timeZone: 'UTC', channels: { app: {}, 'app-work': {} }, ...config },
    home: home || undefined,
    secrets,
    role,
  });
  const { kernel } = started;
  const [inbox, outbox, history, policy, store, jobs] = await Promise.all(
    ['inbox', 'outbox', 'history', 'policy', 'store', 'jobs'].map((name) => kernel.find(name)),
  );
  const workspace = join(started.home, 'agents/main');

  const claw = {
    ...started,
    inbox,
    history,
    policy,
    store,
    jobs,
    workspace,
    sent,
    requests: model.requests,
    standing: 'Noted.' as unknown,
    /** While it is set, the channels throw it. */
    refusal: undefined as Error | undefined,
    script: (...more) => void replies.push(...more),
    texts: (): string[] => sent.map(({ text }) => text),
    write: (path, text) => put(join(workspace, path), text),

    cli: (name, args, options, cwd) => runCommand(kernel, name, args, options, cwd),
    addJob: (id, text, options, cwd = '/') => claw.cli('job add', [text], { id, ...options }, cwd),
    runs: async (id) => JSON.parse(await claw.cli('job runs', [id], { json: true })),

    say(text, { on = 'app', from = 'ann', chat = from, thread = '', ...more } = {}) {
      const id = crypto.randomUUID();
      const message = { id, chat, thread: thread || undefined, text, addressed: true, ...more };
      return links[on].receive({ ...message, direct: chat === from, sender: { id: from, name: from } });
    },
    async ask(text, where = {}) {
      await claw.say(text, where);
      await claw.idle();
    },
    /** Has the model make one call, and returns the result. */
    async call(tool, args, where = {}) {
      claw.script([[tool, args]], 'Done.');
      await claw.ask('Please.', where);
      return model.requests.at(-1).messages.at(-1).text;
    },

    async idle() {
      // A trigger that is looking may yet begin a run.
      await setImmediate();
      await until(() => !store.get('SELECT 1 FROM inbox_inputs WHERE outcome IS NULL'));
      await outbox.flush();
    },
    /** Lets time pass, and the work of each step end before the next. */
    async pass(ms, step = MINUTE / 2) {
      for (let left = ms; left > 0; left -= step) {
        vi.advanceTimersByTime(Math.min(step, left));
        await claw.idle();
      }
    },
    /** The machine sleeps: the wall clock jumps while timers stand still, and then a minute passes. */
    async sleep(ms) {
      vi.setSystemTime(Date.now() + ms - MINUTE);
      await claw.pass(MINUTE, MINUTE);
    },
  };

  for (const { name } of kernel.list('daemons')) await (await kernel.load('daemons', name))();
  if (!home) {
    await claw.cli('pair add', ['app', 'ann'], { owner: true });
    await claw.ask('/status');
    sent.length = 0;
  }
  return claw;
}

/** The newest message of a request, and all of its text. */
export const newest = (request) => request.messages.at(-1).text;
export const allText = (request) => request.messages.map(({ text }) => text).join('\n');
