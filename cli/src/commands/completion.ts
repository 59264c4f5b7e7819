import { SCRIPTS } from '../completion.ts';
import type { HostCommand } from './command.ts';

export const completion: HostCommand = ({ args: [shell], print }) => {
  if (!Object.hasOwn(SCRIPTS, shell!))
    throw new Error(`The shell must be one of ${Object.keys(SCRIPTS).join(', ')}.`);
  print(SCRIPTS[shell!]!);
};
