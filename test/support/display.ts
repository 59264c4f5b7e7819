import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';

/** Starts an X server on a free display until the test ends, and returns its name. */
export async function startDisplay(size: string): Promise<string> {
  const server = spawn('Xvfb', ['-displayfd', '1', '-noreset', '-screen', '0', `${size}x24`]);
  onTestFinished(() => void server.kill());
  return `:${String((await once(server.stdout, 'data'))[0]).trim()}`;
}
