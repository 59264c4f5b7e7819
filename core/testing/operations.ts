import type { OperationCaller, OperationResult } from '../contracts/index.ts';
import { type Kernel, validate } from '../kernel/index.ts';

/** What an operation returned, and all that it said on the way. */
export interface OperationOutcome<Data> extends OperationResult<Data> {
  warnings: string[];
  printed: string[];
  /** The texts that it asked about. Each was accepted. */
  confirmations: string[];
}

/** Calls an operation as the owner at a terminal. It throws if the data does not fit the declared output. */
// oxlint-disable-next-line typescript/no-explicit-any -- a test reads the data freely
export async function runOperation<Data = any>(
  kernel: Kernel,
  name: string,
  input: object = {},
  caller: Partial<OperationCaller> = {},
): Promise<OperationOutcome<Data>> {
  const said = { warnings: [] as string[], printed: [] as string[], confirmations: [] as string[] };
  const operations = (await kernel.find('operations'))!;
  const result = await operations.call<Data>(name, input, {
    via: 'terminal',
    origin: 'owner',
    agent: 'main',
    cwd: process.cwd(),
    signal: new AbortController().signal,
    warn: (text) => void said.warnings.push(text),
    print: (text) => void said.printed.push(text),
    confirm: async (text) => void said.confirmations.push(text),
    drained: async () => undefined,
    ...caller,
  });

  const { output } = operations.list().find((each) => each.name === name)!.declaration;
  const data = result.data === undefined ? undefined : JSON.parse(JSON.stringify(result.data));
  const problems = output && data !== undefined ? validate(output, data) : [];
  if (problems.length > 0)
    throw new Error(`The data of "${name}" does not fit its output: ${problems.join('; ')}`);
  return { ...result, data, ...said };
}
