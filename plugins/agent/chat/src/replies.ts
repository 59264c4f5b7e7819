// What a reply gains on its way to a chat.
import type { Button, Context, Output } from '@claw/core';
import type manifest from './manifest.ts';
import { nameOf, type Topics } from './topics/topics.ts';

const CHOICES = /^(?:\[[^[\]\n]+\] *){2,8}$/;
const MAX_REPLY_BYTES = 64;

/**
 * An agent's answer gets buttons for the choices that it offers. One that reaches a chat which has since gone to
 * another topic is headed with its own.
 */
export function dressReply(ctx: Context<typeof manifest>, topics: Topics, output: Output): Output {
  const input = output.ending && output.turn && ctx.use('inbox').receipt(output.turn)?.input;
  if (!input || input.kind !== 'message') return output;
  const conversation = ctx.use('history').conversation(input.conversation)!;
  const here = topics.at(conversation.agent, output.to);
  const own = here && topics.of(conversation);
  const heading = own && own.number !== here.number ? `In "${nameOf(own)}":\n\n` : '';
  // A button's answer would go to the topic that the chat is in now.
  const buttons = output.ending === 'answered' && !heading ? choicesIn(output.text) : undefined;
  return { ...output, text: heading + output.text, buttons: output.buttons ?? buttons };
}

/** A line such as `[Red] [Blue]`, which reads well where there are no buttons too. Notes such as `[1] [2]` are none. */
export function choicesIn(text: string): Button[] | undefined {
  const line = text
    .split('```')
    .at(-1)!
    .split('\n')
    .findLast((each) => CHOICES.test(each.trim()));
  const buttons = Array.from(line?.matchAll(/\[(.+?)\]/g) ?? [], ([, label]) => ({
    label: label!.trim(),
    reply: `/choose ${label!.trim()}`,
  }));
  const areChoices =
    buttons.some(({ label }) => !/^\^?\d*$/.test(label)) &&
    buttons.every(({ label, reply }) => label !== '' && Buffer.byteLength(reply) <= MAX_REPLY_BYTES);
  return areChoices ? buttons : undefined;
}
