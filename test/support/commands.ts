import { positionalsOf, propertiesOf } from '@claw/core/lib/operations';
import { runOperation } from '@claw/core/testing';

/** Runs an operation in this process, with its input as a command line has it. Returns all that it would print. */
export async function runCommand(kernel, name, args = [], { json, ...options } = {}, cwd = '/') {
  const declaration = kernel.list('operations').find((each) => each.name === name)?.declaration;
  if (!declaration) {
    const lines = [];
    const print = (line) => lines.push(line);
    const run = { args, options: { agent: 'main', json, ...options }, cwd, print, warn: print };
    await (
      await kernel.load('cli', name)
    )({ ...run, confirm: async () => {} });
    return lines.join('\n');
  }

  const positional = positionalsOf(declaration).flatMap(({ key, schema, takesRest }, index) => {
    if (index >= args.length) return [];
    const rest = schema.type === 'array' ? args.slice(index) : args.slice(index).join(' ');
    return [[key, takesRest ? rest : args[index]]];
  });
  const ownsJson = 'json' in propertiesOf(declaration.input);
  const input = { ...Object.fromEntries(positional), ...options, ...(ownsJson && { json }) };
  const { data, text, printed, warnings } = await runOperation(kernel, name, input, { cwd });
  if (json && !ownsJson) return JSON.stringify(data, undefined, 2);
  return [...printed, text, ...warnings].filter(Boolean).join('\n');
}
