// For a `claw` command that a script or a sandboxed command has started. It acts as a part of that run, through the
// sandbox's `callbacks`, and not as the owner at a terminal.
import { DAY_MS } from '../../lib/clock.ts';
import { fetchBytes } from '../network/http.ts';

export function isInsideRun(): boolean {
  return !!process.env.CLAW_RUN_TOKEN;
}

/** Posts to one of the `callbacks`, and returns the answer or throws the refusal. */
export async function callBack(path: string, body: string): Promise<string> {
  const url = new URL(path, process.env.CLAW_SEND_URL);
  const headers = { authorization: `Bearer ${process.env.CLAW_RUN_TOKEN}` };
  const { status, bytes } = await fetchBytes(url, { method: 'POST', headers, body, timeoutMs: DAY_MS });
  if (status !== 200) throw new Error(JSON.parse(bytes.toString()).error.message);
  return bytes.toString();
}
