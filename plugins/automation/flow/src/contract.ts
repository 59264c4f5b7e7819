import type { TurnInfo } from '@claw/core';
import type { ScriptResult } from '@claw/jobs';

declare module '@claw/core' {
  interface Services {
    flows: Flows;
  }
}

/** The line that `claw flow run` prints, which keeps the script contract. */
export interface FlowResult {
  status: ScriptResult['status'];
  output?: unknown;
  alert?: string;
  error?: string;
  /** The step at which it failed. There is none if nothing ran. */
  step?: string;
  /** A step was cut off, and may be partly done. */
  outcome_unknown?: boolean;
  steps_run?: number;
}

/** JSON graphs of script and model steps. */
export interface Flows {
  /** Runs the flow at an absolute path under the turn's rights. Any failure is a result, which is untrusted. */
  run(turn: TurnInfo, file: string, inputs?: Record<string, unknown>): Promise<FlowResult>;
}
