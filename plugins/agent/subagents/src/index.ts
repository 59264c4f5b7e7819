import type { Context } from '@claw/core';
import { addControls } from './controls.ts';
import type manifest from './manifest.ts';
import { SubagentRecords } from './records.ts';
import { ResultDelivery } from './results.ts';
import { Delegation } from './delegation.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const store = ctx.use('store');
  const records = new SubagentRecords(store);
  const results = new ResultDelivery(ctx, records);
  const delegation = new Delegation(ctx, records);

  ctx.provide('subagents', {
    spawn: (call, spec) => delegation.spawn(call, spec),
    wait: async (call, id) => results.wait(call, records.getChild(call.turn.conversation.id, id)),
    busy: (conversation) => records.unreported(conversation).length > 0,
  });
  addControls(ctx, records, delegation, results);

  ctx.add('listeners', 'subagents-stop', ({ conversation }) =>
    store.transaction(() => {
      for (const subagent of records.unreported(conversation)) delegation.cancel(subagent);
    }),
  );

  // The parent may have acted on these results since the backup was made, so they do not wake it.
  store.onRestore('subagents', () => {
    for (const { id, pending } of records
      .parentsWithPendingResults()
      .flatMap((parent) => records.unreported(parent)))
      records.setPendingResult(id, { ...pending!, quiet: true });
  });

  // What an earlier process left is taken up when the gateway starts, or else at the parent's next turn.
  ctx.add('daemons', 'subagents', () =>
    records.parentsWithPendingResults().forEach((parent) => results.deliver(parent)),
  );
  ctx.add('turnHooks', 'subagents', {
    before(_, { conversation }): undefined {
      for (const { id } of records.unreported(conversation.id)) results.resume(id);
    },
  });
  ctx.add('agentRenames', 'subagents', (rename) => rename.moveNames('subagents', 'id', 'parent'));
}
