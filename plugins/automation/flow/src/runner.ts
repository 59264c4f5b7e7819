// What the commands, the tool and the service all do with a flow.
import type { FlowResult } from './contract.ts';
import type { Context, TurnInfo } from '@claw/core';
import { messageOf, plural } from '@claw/core/lib';
import { LIMITS } from './format.ts';
import { FlowLoader, type LoadedFlow, type FlowEnvironment } from './load.ts';
import type manifest from './manifest.ts';
import { mermaid } from './mermaid.ts';
import { type Run, runFlow } from './run.ts';
import { performer } from './steps.ts';

export type Ctx = Context<typeof manifest>;

export interface FlowRequest {
  turn: TurnInfo;
  /** An absolute path. */
  file: string;
  /** The owner, or a script that already has the owner's rights, named the file. */
  byOwner: boolean;
  inputs?: Record<string, unknown>;
  progress?: Run['progress'];
}

export class FlowRunner {
  readonly #ctx: Ctx;
  /** The turn of each run. A script that starts a flow passes its turn on, so this bounds their nesting. */
  readonly #running: string[] = [];

  constructor(ctx: Ctx) {
    this.#ctx = ctx;
  }

  /** Runs nothing. */
  async inspect(
    action: 'validate' | 'graph',
    request: FlowRequest,
  ): Promise<{ text: string; failed?: boolean }> {
    const loader = new FlowLoader(await this.#createEnvironment(request.turn));
    return loader.load(request.file, request.byOwner).then(
      (plan) => ({ text: action === 'graph' ? mermaid(plan.flow) : summary(plan) }),
      (error: unknown) => ({ text: messageOf(error), failed: true }),
    );
  }

  async run(request: FlowRequest): Promise<FlowResult> {
    const { id } = request.turn;
    const host = this.#ctx.use('host');
    this.#running.push(id);
    const result = await this.#run(request)
      .catch((error: unknown) => ({ status: 'error', error: messageOf(error) }))
      .finally(() => this.#running.splice(this.#running.indexOf(id), 1));
    return JSON.parse(JSON.stringify(result), (_, value) =>
      typeof value === 'string' ? host.redact(value) : value,
    );
  }

  async #run({ turn, file, byOwner, inputs = {}, progress = () => {} }: FlowRequest): Promise<FlowResult> {
    if (this.#running.filter((id) => id === turn.id).length > LIMITS.nesting)
      throw new Error(`${LIMITS.nesting} flows are running for this turn already, which is the limit.`);
    const environment = await this.#createEnvironment(turn);
    const plan = await new FlowLoader(environment).load(file, byOwner);
    const run: Run = {
      signal: AbortSignal.any([turn.signal, this.#ctx.signal]),
      attempts: 0,
      perform: performer(environment, turn),
      progress: (line) => progress(environment.host.redact(line)),
    };

    const { status, value, alert, step, cutOff } = await runFlow(run, plan, inputs);
    return {
      status,
      ...(status === 'error' ? { error: alert, step } : { alert: alert || undefined, output: value }),
      outcome_unknown: cutOff || undefined,
      steps_run: run.attempts,
    };
  }

  async #createEnvironment(turn: TurnInfo): Promise<FlowEnvironment> {
    const ctx = this.#ctx;
    const policy = ctx.use('policy');
    const rights = await policy.rights(turn);
    return {
      host: ctx.use('host'),
      jobs: ctx.use('jobs'),
      inference: ctx.use('inference'),
      agent: turn.conversation.agent,
      hasShell: rights.tools?.includes('shell') ?? true,
      writable: await policy.writableFolders(),
      readable: (path) => policy.readable(rights, path),
    };
  }
}

function summary({ name, flow, scripts }: LoadedFlow): string {
  const confined = [...scripts].flatMap(([id, { owners }]) => (owners ? [] : id));
  const where = confined.length > 0 ? ` These have only the agent's rights: ${confined.join(', ')}.` : '';
  return `${name} is valid, and has ${plural(flow.steps.length, 'step')}.${where}`;
}
