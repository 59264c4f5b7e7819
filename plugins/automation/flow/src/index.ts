import { resolve } from 'node:path';
import { expandHome } from '@claw/core/lib';
import { type Ctx, FlowRunner } from './runner.ts';
import { answerOwner, answerScript, type FlowParams, runAsJob } from './requests.ts';

export default function start(ctx: Ctx): void {
  const flows = new FlowRunner(ctx);
  ctx.provide('flows', { run: (turn, file, inputs) => flows.run({ turn, file, inputs, byOwner: false }) });

  ctx.add('methods', 'flow', (params: FlowParams, caller) => answerOwner(ctx, flows, params, caller));
  ctx.add('callbacks', 'flow', (request) => answerScript(ctx, flows, request));
  ctx.add('actions', 'flow', (settings, { turn }) => runAsJob(flows, settings, turn));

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
