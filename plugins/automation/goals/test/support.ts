import { join } from 'node:path';
import { runOperation } from '@claw/core/testing';
import { expect } from 'vitest';
import { CHAT, lastText, startClaw } from '../../../../test/support/subagents.ts';
import { bundledPlugin } from '../../../../test/support/plugins.ts';

export const QUESTION = { question: 'Blue or green?', impact: 'Painting', resume_when: 'A colour is named' };
export const AUTOMATIC = { origin: 'automatic', replyTo: undefined, attended: false };
export const goal = (action, args = {}) => [['goal', { action, ...args }]];

/** The real plugins in this process, with a goal that the owner has just created. No reminder comes until `remind`. */
export async function startWithGoal({ config = {}, home, create = !home } = {}) {
  const plugins = ['chat', 'jobs', 'scheduler', 'goals'].map((name) => bundledPlugin(name));
  const claw = await startClaw({ plugins, config, home });
  const { kernel, inbox, parent } = claw;
  const conversation = (await kernel.find('chat')).conversation({}).id;
  const sent = [];
  const outbox = await kernel.find('outbox');
  outbox.setOwnerChat(CHAT);
  outbox.attach(
    CHAT.channel,
    {
      deduplicates: false,
      split: async ({ text }) => [{ text }],
      pace: async () => undefined,
      send: async ({ id, text }) => {
        if (!id.includes('#reply')) sent.push(text);
      },
    },
    new AbortController().signal,
  );

  const ask = (text, more = {}) => claw.ask(text, { conversation, ...more });
  const command = (text, more = {}) => ask(text, { kind: 'command', mode: 'now', ...more });
  const status = async () => (await runOperation(kernel, 'goal status')).data;
  const reminders = () => inbox.receipts({ limit: 1000 }).filter(({ input }) => input.id.startsWith('goal-'));
  if (create) await command('/goal create Paint the shed');
  const id = (await status())?.id;

  return {
    ...claw,
    id,
    ask,
    command,
    status,
    reminders,
    /** All that the owner was sent, other than replies. */
    sent,
    say: (text, more = {}) => claw.say(text, { conversation, ...more }),
    file: (path) => join(claw.workspace, '.goals', id, path),
    remind: async () => {
      for (const name of ['jobs', 'goals']) await (await kernel.load('daemons', name))();
    },
    /** One turn with one call of the tool, which returns the result. */
    use: (action, args = {}, more = {}) => {
      parent.script(goal(action, args), lastText);
      return ask('Go on', more);
    },
    /** Expects this many reminders, and no more once the plugin has had the chance to send another. */
    settlesAt: async (count) => {
      await expect
        .poll(() => reminders().filter(({ reply }) => reply !== undefined), { interval: 2 })
        .toHaveLength(count);
      await status();
      await new Promise((resolve) => setTimeout(resolve));
      expect(reminders()).toHaveLength(count);
    },
  };
}
