// Takes a flow from its first step to an ending.
import { setTimeout } from 'node:timers/promises';
import { backoffMs, clip, messageOf, oneLine } from '@claw/core/lib';
import { holds } from './conditions.ts';
import { LIMITS, type Route, routesOf, type Step } from './format.ts';
import { inputsFor } from './inputs.ts';
import type { LoadedFlow } from './load.ts';
import { asText, fill, type Values } from './values.ts';

const MAX_WAIT_MS = 300_000;
const MAX_ALERT = 8000;

/** How a step or a whole flow ended. */
export interface Outcome {
  status: 'ok' | 'degraded' | 'error';
  value?: unknown;
  /** What to tell a person, unless the status is `ok`. */
  alert?: string;
  /** Something was cut off, so nobody knows how much of its work was done. */
  cutOff?: boolean;
  /** Trying again cannot help. */
  final?: boolean;
  /** The step at which a flow failed. */
  step?: string;
}

/** What a flow shares with the flows within it. */
export interface Run {
  signal: AbortSignal;
  attempts: number;
  progress(line: string): void;
  /** Does a script or model step once, with its input or its prompt. */
  perform(plan: LoadedFlow, step: Step, given: unknown): Promise<Outcome>;
}

/** Rejects only if the inputs do not fit. */
export async function runFlow(
  run: Run,
  plan: LoadedFlow,
  inputs: Record<string, unknown>,
  prefix = '',
): Promise<Outcome> {
  return new Walk(run, plan, inputsFor(plan.flow, inputs), prefix).toEnd();
}

class Walk {
  readonly #run: Run;
  readonly #plan: LoadedFlow;
  /** Goes before a step's id, to tell which flow it is in. */
  readonly #prefix: string;
  readonly #values: Values;
  readonly #taken = new Map<Route, number>();
  /** Of the steps whose latest run was degraded. */
  readonly #alerts = new Map<string, string>();
  /** The steps that were cut off and are not safe to repeat. */
  readonly #cutOff = new Set<string>();

  constructor(run: Run, plan: LoadedFlow, inputs: object, prefix: string) {
    this.#run = run;
    this.#plan = plan;
    this.#prefix = prefix;
    this.#values = new Map([['input', inputs]]);
  }

  async toEnd(): Promise<Outcome> {
    const { steps } = this.#plan.flow;
    const byId = new Map(steps.map((step) => [step.id, step]));
    let step = steps[0]!;
    try {
      for (;;) {
        const { status, alert } = await this.#visit(step);
        const failed = status === 'error';
        const to = this.#choose(routesOf(failed ? (step.onError ?? 'fail') : (step.next ?? 'end')));
        if (to === 'end') return this.#result(step);
        if (to === 'fail') throw new Error(failed ? alert : 'its route led to "fail".');
        step = byId.get(to)!;
      }
    } catch (error) {
      const { signal } = this.#run;
      const why = signal.aborted
        ? `it was stopped, and may be partly done. ${messageOf(signal.reason)}`
        : messageOf(error);
      const alert = clip(`${this.#plan.name} failed at step "${step.id}": ${why}`, MAX_ALERT);
      return { status: 'error', alert, step: step.id, cutOff: signal.aborted || this.#cutOff.size > 0 };
    }
  }

  /** Runs a step, with its retries, and keeps its result. */
  async #visit(step: Step): Promise<Outcome> {
    const { id, retries = 0, retrySeconds = 1 } = step;
    if (this.#cutOff.has(id))
      throw new Error('it was cut off earlier and may be partly done, so it is not run again.');
    const given = fill(step.prompt ?? step.input ?? {}, this.#values, LIMITS.inputBytes);

    let outcome = await this.#attempt(step, given);
    for (let tries = 1; outcome.status === 'error' && !outcome.final && tries <= retries; tries++) {
      const wait = backoffMs(tries, retrySeconds * 1000, MAX_WAIT_MS);
      this.#say(step, `retry ${tries} of ${retries} in ${wait / 1000} s`);
      await setTimeout(wait, undefined, { signal: this.#run.signal });
      outcome = await this.#attempt(step, given);
    }

    const { status, value, alert = '' } = outcome;
    this.#values.set(id, status === 'error' ? { error: alert, ...(value as object) } : value);
    if (status === 'degraded') this.#alerts.set(id, alert);
    else this.#alerts.delete(id);
    return outcome;
  }

  async #attempt(step: Step, given: unknown): Promise<Outcome> {
    const run = this.#run;
    run.signal.throwIfAborted();
    if (run.attempts >= LIMITS.attempts) throw new Error(`one run may take ${LIMITS.attempts} steps.`);
    run.attempts++;
    this.#say(step, 'running');
    const outcome = await this.#perform(step, given);
    run.signal.throwIfAborted();
    this.#say(step, [outcome.status, outcome.alert].filter(Boolean).join(': '));

    if (!outcome.cutOff || step.safeToRepeat) return outcome;
    this.#cutOff.add(step.id);
    if (outcome.status !== 'error') return outcome;
    const why = 'It may be partly done, so it is not tried again without "safeToRepeat": true.';
    return { ...outcome, final: true, alert: step.retries ? `${outcome.alert}\n${why}` : outcome.alert };
  }

  #perform(step: Step, given: unknown): Promise<Outcome> {
    const inner = this.#plan.inner.get(step.id);
    if (inner)
      return runFlow(this.#run, inner, given as Record<string, unknown>, `${this.#prefix}${step.id}/`);
    return this.#run.perform(this.#plan, step, step.prompt ? asText(given) : given);
  }

  /** The last route has no condition and no bound, so there always is one. */
  #choose(routes: Route[]): string {
    const times = (route: Route): number => this.#taken.get(route) ?? 0;
    const route = routes.find((each) => times(each) < (each.max ?? Infinity) && holds(each, this.#values))!;
    if (route.max) this.#taken.set(route, times(route) + 1);
    return route.to;
  }

  #result(last: Step): Outcome {
    const { output = `{{${last.id}}}` } = this.#plan.flow;
    const value = fill(output, this.#values, LIMITS.outputBytes);
    const alert = clip([...this.#alerts.values()].join('\n\n'), MAX_ALERT);
    return { status: alert ? 'degraded' : 'ok', value, alert, cutOff: this.#cutOff.size > 0 };
  }

  #say({ id }: Step, news: string): void {
    this.#run.progress(`${this.#prefix}${id}: ${oneLine(news, 300)}`);
  }
}
