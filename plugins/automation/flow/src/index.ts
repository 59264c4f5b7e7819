import { resolve } from 'node:path';
import { expandHome } from '@claw/core/lib';
import { inspectCommand, runCommand } from './commands.ts';
import { type Ctx, Launcher } from './launcher.ts';
import { answerOwner, answerScript, type FlowParams } from './requests.ts';

export default function start(ctx: Ctx): void {
  const flows = new Launcher(ctx);
  ctx.provide('flows', { run: (turn, file, inputs) => flows.run({ turn, file, inputs, byOwner: false }) });

  ctx.add('cli', 'flow validate', (run) => inspectCommand('validate', run));
  ctx.add('cli', 'flow graph', (run) => inspectCommand('graph', run));
  ctx.add('cli', 'flow run', runCommand);
  ctx.add('methods', 'flow', (params: FlowParams, caller) => answerOwner(ctx, flows, params, caller));
  ctx.add('callbacks', 'flow', (request) => answerScript(ctx, flows, request));

  ctx.add('tools', 'flow', async ({ action = 'run', path, inputs }, { turn, signal, rights }) => {
    const request = {
      // The call's signal also ends at the turn's time limit.
      turn: {
        id: turn.id,
        conversation: turn.conversation,
        origin: turn.origin,
        inputs: turn.inputs,
        signal,
      },
      file: resolve(rights.workspace, expandHome(path)),
      inputs: inputs as Record<string, unknown> | undefined,
      byOwner: false,
    };
    if (action !== 'run') return flows.inspect(action, request);
    const result = await flows.run(request);
    // Scripts pass on what they find in mail, feeds and pages, and a model step may repeat it.
    return { text: JSON.stringify(result), failed: result.status === 'error' };
  });
}
