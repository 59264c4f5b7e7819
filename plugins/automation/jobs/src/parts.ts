import type { JobsContext } from './context.ts';
import type { Failures } from './failures.ts';
import type { Pins } from './pins.ts';
import type { RunLog } from './run-log.ts';
import type { Runs } from './runs.ts';
import type { JobTable } from './table.ts';

/** The objects that the plugin makes once, and its functions share. */
export interface JobsParts {
  ctx: JobsContext;
  table: JobTable;
  log: RunLog;
  runs: Runs;
  failures: Failures;
  pins: Pins;
}
