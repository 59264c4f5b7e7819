import type { Call, Context, ToolResult } from '@claw/core';
import { fenced } from '@claw/core/lib';
import type manifest from './manifest.ts';
import type { SubagentRecords, Subagent } from './records.ts';
import { describeResult, describeState, describeWork } from './reports.ts';
import type { ResultDelivery } from './results.ts';
import type { Delegation } from './delegation.ts';

/** @limit The subagents that `/subagents` lists. */
const MAX_LISTED = 50;

/** How the model and the owner handle subagents: the `subagent` tool and `/subagents`. */
export function addControls(
  ctx: Context<typeof manifest>,
  records: SubagentRecords,
  delegation: Delegation,
  results: ResultDelivery,
): void {
  function list(parent: string): string {
    const lines = records.latest(parent, MAX_LISTED).map((subagent) => `- ${describeState(ctx, subagent)}`);
    return lines.join('\n') || 'This conversation has no subagents.';
  }

  async function result(call: Call, subagent: Subagent): Promise<ToolResult> {
    if (!subagent.pending)
      return {
        text: `${describeState(ctx, subagent)}. You were given its result. \`inspect\` shows it again.`,
      };
    const outcome = await results.wait(call, subagent);
    return { text: describeResult(ctx, subagent, outcome), failed: outcome.status !== 'answered' };
  }

  /** `claw ask` without a gateway exits after this turn, and the subagent would pause with it. */
  function exitsAfter({ turn }: Call): boolean {
    return ctx.use('host').role !== 'gateway' && !turn.inputs.some(({ attended }) => attended);
  }

  ctx.add('tools', 'subagent', async ({ action = 'spawn', id, task = '', wait, ...spec }, call) => {
    const parent = call.turn.conversation.id;
    if (action === 'list') return list(parent);
    if (action === 'spawn' && id)
      throw new Error('With an `id`, say in `action` what to do with that subagent.');
    if (action !== 'spawn' && !id) throw new Error(`"${action}" needs the \`id\` of a subagent.`);
    if (action !== 'spawn' && (spec.tools?.length || spec.skills?.length || spec.prompt || spec.model))
      throw new Error(
        "A subagent's tools, skills, prompt and model are fixed. Spawn another for different ones.",
      );

    const subagent = records.getChild(parent, id || (await delegation.spawn(call, { ...spec, task })));
    if (action === 'inspect') return describeWork(ctx, subagent);
    if (action === 'wait') return result(call, subagent);
    if (action === 'cancel') {
      delegation.cancel(subagent);
      return { ...(await result(call, subagent)), failed: false };
    }
    if (action !== 'spawn') await delegation.tell(call, subagent, task, action);
    if (wait ?? exitsAfter(call)) return result(call, records.get(subagent.id)!);
    return `Subagent ${subagent.id} is at work. Wait for it, or end your turn and its result arrives as a message.`;
  });

  ctx.add('commands', 'subagents', (text, { conversation: { id: parent } }) => {
    if (!text) return list(parent);
    const [, cancel, id] = /^(cancel\s+)?(\S+)$/i.exec(text) ?? [];
    if (!id) throw new Error('Write `/subagents`, `/subagents ID` or `/subagents cancel ID`.');
    const subagent = records.getChild(parent, id);
    if (!cancel) return fenced(describeWork(ctx, subagent));
    if (ctx.use('inbox').unfinished(subagent.id).length === 0) return `${subagent.id} has ended already.`;
    delegation.cancel(subagent);
    return `Cancelled ${subagent.id}.`;
  });
}
