// What the holder tells a chat before it draws anything.
import type { ChannelLink, Context, Input, Policy } from '@claw/core';
import { clip, isInside } from '@claw/core/lib';
import type manifest from './manifest.ts';
import type { ChatLocation, ChatStartup } from './protocol.ts';

/** @limit The newest messages of a conversation, among which the terminal recalls what you typed. */
const MAX_RECALLED_MESSAGES = 200;
const MAX_RECALLED_CHARS = 20_000;
const MAX_RECAP_EXCHANGES = 3;
const MAX_RECAP_MESSAGE_CHARS = 300;
const MAX_RECAP_REPLY_CHARS = 4000;
/** Nobody typed these: a key press sent them, or they stand for a secret. */
const KEY_COMMANDS = ['approve', 'deny', 'stop', 'choose', 'received'];

type PluginContext = Context<typeof manifest>;

/** The inbox has all that was ever said, so the chat keeps no history of its own. */
export async function prepareChat(
  ctx: PluginContext,
  link: ChannelLink,
  location: ChatLocation,
): Promise<ChatStartup> {
  const { agent, topic } = location;
  const conversation = ctx.use('chat').conversation({ agent, topic }).id;
  const receipts = ctx
    .use('inbox')
    .receipts({ conversation, limit: MAX_RECALLED_MESSAGES })
    .filter(({ input }) => input.origin === 'owner' && input.text !== '')
    .toReversed();
  const lastReset = receipts.findLastIndex(({ input }) => isCommand(input, ['new']));
  const [models, policy] = [await ctx.find('models'), await ctx.find('policy').catch(() => undefined)];

  return {
    hasModel: !!models && models.chain(agent).length > 0,
    commands: link.commands,
    recent: receipts
      .slice(lastReset + 1)
      .filter(({ input }) => input.kind === 'message')
      .slice(-MAX_RECAP_EXCHANGES)
      .map(({ input, reply }) => ({
        said: clip(input.text, MAX_RECAP_MESSAGE_CHARS),
        reply: reply && clip(reply, MAX_RECAP_REPLY_CHARS),
      })),
    typed: receipts
      .map(({ input }) => input)
      .filter(({ replyTo, attended }) => replyTo?.channel === link.name && attended)
      .filter((input) => input.text.length <= MAX_RECALLED_CHARS && !isCommand(input, KEY_COMMANDS))
      .map(({ text }) => text),
    offersProject: !!policy && lacksGrant(policy, location) && !link.recall(offerKey(location)),
  };
}

/** Either answer is remembered, so a grant that is revoked later is not offered again. */
export async function answerProjectOffer(
  ctx: PluginContext,
  link: ChannelLink,
  { grant, ...location }: ChatLocation & { grant: boolean },
): Promise<void> {
  if (grant) {
    const policy = await ctx.find('policy');
    if (!policy) throw new Error('The policy plugin is off, so nothing can be granted.');
    policy.grant(location.agent, { kind: 'folder', value: location.project! });
  }
  link.remember(offerKey(location), 'answered');
}

function lacksGrant(policy: Policy, { agent, project }: ChatLocation): boolean {
  if (!project) return false;
  const folders = policy.grants(agent).filter(({ kind }) => kind === 'folder' || kind === 'read');
  return !folders.some(({ value }) => isInside(value, project));
}

function offerKey({ agent, project }: ChatLocation): string {
  return JSON.stringify(['offer', agent, project]);
}

function isCommand(input: Input, names: string[]): boolean {
  return input.kind === 'command' && names.includes(input.command);
}
