import type dns from 'node:dns';
import { once } from 'node:events';
import { Agent, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import type { ListenOptions, Socket } from 'node:net';
import { type PrepareRequestFunctionResult, RequestError, Server } from 'proxy-chain';
import { messageOf } from './errors.ts';
import { type Destination, pinned } from './network.ts';

const MOST_CONNECTIONS = 512;

export interface ProxyParts {
  /** Returns the addresses to connect to, or throws the refusal. `client` is the User-Agent. */
  admit(this: void, destination: Destination, client?: string): Promise<string[]>;
  /** Answers what is addressed to the proxy itself. */
  serve?: RequestListener;
  /** Needed where the proxy has a port, which any local program can reach. */
  password?: string;
  /** The URL of a further proxy, which gets what is admitted and resolves its name again. */
  upstream?: string;
}

/** A program's only way out: an HTTP proxy that has each connection admitted before it is made. */
export class GuardedProxy extends Server {
  readonly #serve?: RequestListener;

  constructor({ admit, serve, password, upstream }: ProxyParts) {
    super({
      authRealm: 'claw',
      async prepareRequestFunction(asked): Promise<PrepareRequestFunctionResult> {
        if (password && asked.password !== password) return { requestAuthentication: true };
        try {
          const destination = { name: asked.hostname, port: asked.port };
          const addresses = await admit(destination, asked.request.headers['user-agent']);
          if (upstream) return { upstreamProxyUrl: upstream };
          // The shared agent would hand out a connection that was opened under other rights.
          return { dnsLookup: pinned(addresses) as typeof dns.lookup, httpAgent: new Agent() };
        } catch (error) {
          throw new RequestError(`${messageOf(error)}\n`, 403);
        }
      },
    });
    this.#serve = serve;
    this.server.maxConnections = MOST_CONNECTIONS;
    // A request waits for as long as the owner takes to answer.
    this.server.requestTimeout = 0;
  }

  async open(address: ListenOptions): Promise<void> {
    await once(this.server.listen(address), 'listening');
  }

  override async onRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (this.#serve && request.url!.startsWith('/')) return this.#serve(request, response);
    return super.onRequest(request, response);
  }

  /** The library drops a connection that has no remote address, as one over a Unix socket has not. */
  override onConnection(socket: Socket): void {
    this.registerConnection(socket.on('error', () => socket.destroy()));
  }
}
