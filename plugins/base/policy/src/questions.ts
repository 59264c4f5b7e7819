import type { Context, Policy } from '@claw/core';
import { forAgent, kindOf } from '@claw/core/lib';
import { KeptAnswers } from './answers.ts';
import { Approvals } from './approvals.ts';
import type { Grants } from './grants.ts';
import type manifest from './manifest.ts';
import { Places } from './places.ts';
import { commandFor } from './typed-answers.ts';

/** Puts together the part of the policy that asks the owner. */
export function openQuestions(
  ctx: Context<typeof manifest>,
  grants: Grants,
): Pick<Policy, 'approve' | 'questions'> & { approvals: Approvals } {
  const outbox = ctx.use('outbox');
  const places = new Places({
    outbox,
    log: ctx.log,
    showsQuestions: (channel) => !!kindOf(channel, ctx.list('channels'))?.declaration.showsQuestions,
  });
  const kept = new KeptAnswers(ctx.use('store'), () => ctx.find('history'));
  const approvals = new Approvals({ host: ctx.use('host'), grants, kept, places });
  ctx.on('draining', () => approvals.close());

  return {
    approvals,
    approve(actor, question) {
      const { approvalSeconds, approvalChatAppSeconds } = forAgent(ctx.config, actor.turn.conversation.agent);
      return approvals.ask(actor, question, {
        waitMs: approvalSeconds * 1000,
        quietMs: approvalChatAppSeconds * 1000,
      });
    },
    questions: {
      attend: (attendant) => places.attend(attendant),
      noteOwnerAt: (to) => places.noteOwnerAt(to),
      commandFor: (message) => commandFor(message, places, outbox),
      summarise: (command) => places.summarise(command),
    },
  };
}
