import { addCompiled } from '@claw/core/kernel';
import { codeOf, messageOf } from '@claw/core/lib';
import { runProgram } from './program.ts';
import { VALIDATORS } from './validators.ts';

addCompiled(VALIDATORS);

// `claw receipts | head` closes the pipe early, and a window may close under a chat. Neither is a failure.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== (process.stdout.isTTY ? 'EIO' : 'EPIPE')) throw error;
});

// It may go to a file on a full disk, and there is nowhere else to report that.
process.stderr.on('error', () => undefined);

const code = await runProgram(process.argv.slice(2)).catch((error: unknown) => {
  // The home itself could not be read.
  console.error(`claw: ${messageOf(error)}`);
  return 1;
});

// A plugin may have left a timer or a socket open, so exit as soon as the output is written.
process.stdout.write('', () => process.exit(code));
