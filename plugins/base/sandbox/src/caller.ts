// The way from a command back to the plugin that started it: see `CommandSpec.serve`.
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Environment } from './launch.ts';

export const CALLER_PATH = '/caller';

/** Gives `caller` the requests that are for it and show the token, and `rest` the others. */
export function withCaller(
  token: string,
  caller: RequestListener | undefined,
  rest: RequestListener,
): RequestListener {
  return (request, response) => {
    const admitted = request.url === CALLER_PATH && request.headers.authorization === `Bearer ${token}`;
    (caller && admitted ? caller : rest)(request, response);
  };
}

/** Outside the sandbox there is no proxy to answer, so the command gets a loopback port of its own. */
export async function serveOnHost(
  caller: RequestListener,
  cleanup: AsyncDisposableStack,
): Promise<Environment> {
  const token = crypto.randomUUID();
  const server = createServer(withCaller(token, caller, (_, response) => response.writeHead(401).end()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanup.defer(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { CLAW_RUN_TOKEN: token, CLAW_CALLER_URL: `http://127.0.0.1:${port}${CALLER_PATH}` };
}
