import { execFile, type ExecFileOptions } from 'node:child_process';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { codeOf } from '@claw/core/lib';

/** Runs one of the machine's programs and returns its output, or throws the end of what it complained of. */
export async function runTool(program: string, args: string[], options?: ExecFileOptions): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)(program, args, {
      maxBuffer: 2 ** 26,
      ...options,
      encoding: 'utf8',
    });
    return stdout.trim();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') throw new Error(`${program} is not installed.`, { cause: error });
    const { stderr, message } = error as Error & { stderr?: string };
    const said = (stderr?.trim() || message).split('\n').slice(-12).join('\n');
    throw new Error(`${basename(program)} failed: ${said}`, { cause: error });
  }
}
