import type { Context, Policy } from '@claw/core';
import { forAgent, kindOf } from '@claw/core/lib';
import { KeptAnswers } from './answers.ts';
import { Approvals } from './approvals.ts';
import type { Grants } from './grants.ts';
import type manifest from './manifest.ts';
import { QuestionRouter } from './question-router.ts';
import { commandFor } from './typed-answers.ts';

/** Puts together the part of the policy that asks the owner. */
export function openQuestions(
  ctx: Context<typeof manifest>,
  grants: Grants,
): Pick<Policy, 'approve' | 'questions'> & { approvals: Approvals } {
  const outbox = ctx.use('outbox');
  const router = new QuestionRouter({
    outbox,
    log: ctx.log,
    showsQuestions: (channel) => !!kindOf(channel, ctx.list('channels'))?.declaration.showsQuestions,
  });
  const kept = new KeptAnswers(ctx.use('store'), ctx.use('history'));
  const approvals = new Approvals({
    host: ctx.use('host'),
    grants,
    kept,
    router,
    unanswered: ({ turn }, { action, always }) => void ctx.emit('refused', { turn, action, grant: always }),
  });
  ctx.on('draining', () => approvals.close());

  return {
    approvals,
    approve(actor, question) {
      const { conversation, origin } = actor.turn;
      const { approvalSeconds, approvalChatAppSeconds } = forAgent(ctx.config, conversation.agent);
      const isOwners = conversation.audience === 'private' && origin !== 'external';
      const asker = question.widensNothing
        ? { ...actor, rights: { ...actor.rights, mayAsk: isOwners } }
        : actor;
      return approvals.ask(asker, question, {
        waitMs: approvalSeconds * 1000,
        quietMs: approvalChatAppSeconds * 1000,
      });
    },
    questions: {
      attend: (attendant, signal) => router.attend(attendant, signal),
      noteOwnerAt: (to) => router.noteOwnerAt(to),
      commandFor: (message) => commandFor(message, router, outbox),
      summarise: (command) => router.summarise(command),
    },
  };
}
