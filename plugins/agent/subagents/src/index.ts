import type { Context } from '@claw/core';
import { addControls } from './controls.ts';
import type manifest from './manifest.ts';
import { Records } from './records.ts';
import { Results } from './results.ts';
import { Work } from './work.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const store = ctx.use('store');
  const records = new Records(store);
  const results = new Results(ctx, records);
  const work = new Work(ctx, records);

  ctx.provide('subagents', {
    spawn: (call, spec) => work.spawn(call, spec),
    wait: async (call, id) => results.wait(call, records.childOf(call.turn.conversation.id, id)),
    busy: (conversation) => records.owing(conversation).length > 0,
  });
  addControls(ctx, records, work, results);

  ctx.add('listeners', 'subagents-stop', ({ conversation }) =>
    store.transaction(() => {
      for (const subagent of records.owing(conversation)) work.cancel(subagent);
    }),
  );

  // The parent may have acted on these results since the backup was made, so they do not wake it.
  store.onRestore('subagents', () => {
    for (const { id, debt } of records.parentsOwed().flatMap((parent) => records.owing(parent)))
      records.setDebt(id, { ...debt!, quiet: true });
  });

  // What an earlier process left is taken up when the gateway starts, or else at the parent's next turn.
  ctx.add('daemons', 'subagents', () => records.parentsOwed().forEach((parent) => results.deliver(parent)));
  ctx.add('turnHooks', 'subagents', {
    before(_, { conversation }): undefined {
      for (const { id } of records.owing(conversation.id)) results.rouse(id);
    },
  });
  ctx.add('agentRenames', 'subagents', (rename) => rename.moveNames('subagents', 'id', 'parent'));
}
