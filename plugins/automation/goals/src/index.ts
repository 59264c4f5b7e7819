import { knownAgent } from '@claw/core/lib';
import { goalCommand } from './cli.ts';
import { runCommand } from './command.ts';
import { requesterOf, Goals } from './goals.ts';
import { isUnfinished } from './machine.ts';
import { type Ctx, gatherParts } from './parts.ts';
import { Reminders } from './reminders.ts';
import { GoalTool } from './tool.ts';
import { type Answer, noteOn } from './view.ts';

export default async function start(ctx: Ctx): Promise<void> {
  ctx.add('cli', 'goal', goalCommand);
  if (ctx.use('host').role === 'terminal') return;

  const parts = await gatherParts(ctx);
  const reminders = new Reminders(parts);
  const goals = new Goals(parts, reminders);
  const tool = new GoalTool(parts, goals, reminders);

  ctx.add('daemons', 'goals', () => reminders.start());
  ctx.add('panels', 'goal', async (request) => (await import('./panel.ts')).panel(parts, request));
  ctx.add('tools', 'goal', (args, call) => tool.run(args, call));
  ctx.add(
    'commands',
    'goal',
    async (words, turn) =>
      runCommand(parts, goals, requesterOf(turn, await parts.policy.rights(turn)), words).text,
  );

  function serve({ agent, words }: { agent: string; words: string }): Answer {
    return runCommand(parts, goals, { agent: knownAgent(parts.host, agent) }, parts.host.redact(words));
  }
  ctx.add('methods', 'goals.read', serve);
  ctx.add('methods', 'goals.change', serve);

  ctx.add('turnHooks', 'goals', {
    before(input, { conversation: { agent, audience } }, { tools }) {
      const binding =
        audience === 'private' && (tools?.includes('goal') ?? true) && parts.records.current(agent);
      const known = !binding || !isUnfinished(binding.goal) || input.id.startsWith(binding.goal.id);
      // The model wrote the question, whatever it had read by then.
      return known ? undefined : { text: noteOn(binding), untrusted: !!binding.goal.asked };
    },
  });
}
