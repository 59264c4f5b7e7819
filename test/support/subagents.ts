import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inlinePlugin, scriptedModel, testKernel } from '@claw/core/testing';
import { expect } from 'vitest';
import { bundledPlugin } from './plugins.ts';

const PLUGINS = 'store history outbox inbox policy models agent workspace tool-files subagents'.split(' ');

export const CHAT = { channel: 'test', chat: 'ann' };
export const never = () => new Promise(() => undefined);
export const lastText = ({ messages }) => messages.at(-1).text;
/** The first subagent that a parent's request mentions. */
export const idIn = ({ messages }) => /sub-\w{10}/.exec(JSON.stringify(messages))![0];

/** A plugin with one tool that is not offered until it is looked up, as those of MCP servers are. */
export function toolPlugin(name, run, properties = {}, manifest = {}, declaration = {}) {
  const tools = { [name]: { description: name, parameters: { type: 'object', properties }, ...declaration } };
  return inlinePlugin(name, { api: '*', contributes: { tools }, ...manifest }, (ctx) =>
    ctx.add('tools', name, (args, call) => run(args, call, ctx)),
  );
}

/** One side of the model: queued replies first, then the standing one. */
function speaker(standing) {
  const queue = [];
  const side = {
    requests: [],
    standing,
    script: (...replies) => void queue.push(...replies),
    reply(request) {
      side.requests.push(request);
      const next = queue.shift() ?? side.standing;
      return typeof next === 'function' ? next(request) : next;
    },
  };
  return side;
}

/** The real plugins on the real kernel, with a model that is scripted apart for the parent and its subagents. */
export async function startClaw({ plugins = [], config = {}, home, secrets } = {}) {
  const [parent, child] = [speaker(lastText), speaker('done')];
  const route = (request) => (request.cacheKey?.startsWith('sub-') ? child : parent).reply(request);
  const model = scriptedModel(...Array.from({ length: 3000 }, () => route));
  const built = PLUGINS.map((name) => bundledPlugin(name));
  const started = testKernel([...built, model, ...plugins], {
    config: { model: 'scripted/any', ...config },
    home,
    secrets,
  });
  const { kernel } = started;
  const [inbox, history, policy, store] = await Promise.all(
    ['inbox', 'history', 'policy', 'store'].map((name) => kernel.find(name)),
  );
  const workspace = join(started.home, 'agents/main');

  function say(text, more = {}) {
    const input = { id: crypto.randomUUID(), conversation: 'owner', origin: 'owner', text, ...more };
    history.open({ id: input.conversation, agent: 'main', audience: more.audience ?? 'private' });
    inbox.accept({ replyTo: CHAT, attended: true, ...input });
    return input.id;
  }

  return {
    ...started,
    parent,
    child,
    inbox,
    history,
    policy,
    store,
    workspace,
    say,
    async ask(text, more = {}) {
      const id = say(text, more);
      await expect.poll(() => inbox.receipt(id).reply, { interval: 2 }).toBeDefined();
      return inbox.receipt(id).reply;
    },
    idle: () =>
      expect
        .poll(() => inbox.receipts({ limit: 1000 }).every(({ reply }) => reply !== undefined), {
          interval: 2,
        })
        .toBe(true),
    /** What the parent's inbox was given by subagents, oldest first. */
    results: (conversation = 'owner') =>
      inbox
        .receipts({ conversation, limit: 1000 })
        .map(({ input }) => input)
        .filter(({ id }) => id.endsWith('#result'))
        .toReversed(),
    write(path, text) {
      mkdirSync(dirname(join(workspace, path)), { recursive: true });
      writeFileSync(join(workspace, path), text);
    },
  };
}

/** Plays the owner, who gives `answers` to the `questions` that come, and after those the `usual` one. */
export async function answerQuestions(claw, usual = 'No') {
  const [questions, answers] = [[], []];
  const outbox = await claw.kernel.find('outbox');
  const post = outbox.post.bind(outbox);
  outbox.post = (message) => {
    if (!message.buttons) return post(message);
    questions.push(message.text);
    const reply = message.buttons.find(({ label }) => label === (answers[0] ?? usual)).reply;
    answers.shift();
    const [, name, text] = /^\/(\w+) (.*)/.exec(reply);
    return void claw.kernel
      .load('commands', name)
      .then((command) => command(text, { inputs: [{ replyTo: message.to }] }));
  };
  return { questions, answers };
}
