import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import type { Destination } from '@claw/core';
import { messageOf, rootCause } from '@claw/core/lib';
import { readUpTo } from '@claw/core/lib/exchange';
import type { Identity } from './certificates.ts';
import { type Outgoing, relay, Upstream } from './forward.ts';
import type { Gate } from './gate.ts';
import type { Loans } from './loans.ts';
import { checkedBody, headersOfRead, MAX_QUERY_BYTES, mayAct, queryAt, remoteAt } from './reads.ts';

/** A request waits for as long as the owner takes to answer, and a connection ends with its command. */
const PATIENT = { requestTimeout: 0, keepAliveTimeout: 0 };

const DISTRUSTED =
  "A program does not trust the certificates in $SSL_CERT_FILE, with which the sandbox's proxy checks requests";

export interface InspectorParts {
  gate: Gate;
  loans: Loans;
  authority: Identity;
  roots: string;
}

/** Stands in for one host toward one command. It passes reads on, and has the gate decide on all else. */
export class Inspector {
  readonly #parts: InspectorParts;
  readonly #destination: Destination;
  readonly #origin: string;
  readonly #upstream: Upstream;
  /** Bodies are held in memory to be checked, so one is read at a time. */
  #reading: Promise<unknown> = Promise.resolve();

  constructor(destination: Destination, parts: InspectorParts) {
    this.#parts = parts;
    this.#destination = destination;
    this.#origin = `${destination.port === 443 ? 'https' : 'http'}://${destination.name}`;
    this.#upstream = new Upstream(destination, () => parts.gate.resolve(destination), parts.roots);
  }

  /** Returns a server that listens nowhere, to be handed the command's connections. */
  async open(): Promise<http.Server> {
    const { name, port } = this.#destination;
    const listener: http.RequestListener = (request, response) => void this.#answer(request, response);
    if (port !== 443) return http.createServer(PATIENT, listener);

    const { issue } = await import('./certificates.ts');
    const identity = await issue(this.#parts.authority, name);
    return https
      .createServer({ ...PATIENT, ...identity }, listener)
      .on('tlsClientError', ({ code }: NodeJS.ErrnoException) => {
        if (/UNKNOWN_CA|CERTIFICATE/.test(code ?? '')) this.#parts.gate.needsGrant(name, DISTRUSTED);
      });
  }

  close(): void {
    this.#upstream.close();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const leaving = new AbortController();
    response.on('close', () => response.writableFinished || leaving.abort());
    try {
      const outgoing = await this.#admitted(request);
      const answer = await this.#upstream.send(outgoing, leaving.signal).catch((error: unknown) => {
        const failure = `The sandbox's proxy could not reach ${this.#destination.name}: ${rootCause(error)}`;
        if (!leaving.signal.aborted) this.#parts.gate.refusals.add(failure);
        // Installers retry a 502 for minutes, which helps only where a connection broke.
        if ((error as NodeJS.ErrnoException).code === 'ECONNRESET') response.statusCode = 502;
        throw new Error(failure);
      });
      // A program would send it back, and a request with a cookie is no plain read.
      if (outgoing.body !== request) delete answer.headers['set-cookie'];
      await relay(answer, response);
    } catch (error) {
      if (response.headersSent) return void response.destroy();
      const status = response.statusCode === 502 ? 502 : 403;
      response.writeHead(status, { 'content-type': 'text/plain' }).end(`${messageOf(error)}\n`);
      request.resume();
    }
  }

  /** Returns what to send to the host, or throws the refusal. */
  async #admitted(request: IncomingMessage): Promise<Outgoing> {
    const { gate, loans } = this.#parts;
    const url = this.#urlOf(request);
    const method = request.method!;
    const { authorization, ...unsigned } = request.headers;
    const lent = loans.redeem(this.#origin, authorization);
    const signature = lent ? { authorization: lent } : {};
    const isPlain = !mayAct(url, lent ? unsigned : request.headers);
    const remote = remoteAt(url);
    const isRead = isPlain && (await gate.mayRead(this.#destination, remote));

    const read = { method, url, headers: { ...headersOfRead(unsigned), ...signature } };
    if (isRead && ['GET', 'HEAD'].includes(method) && !hasBody(request)) return read;

    const query = isRead && method === 'POST' ? queryAt(url) : undefined;
    const held = query && (await this.#hold(request));
    const body = held && (await checkedBody(query, held, unsigned['content-encoding']));
    if (body) return { ...read, headers: { ...read.headers, 'content-type': query.contentType }, body };

    await gate.allowSending({ method, url, asOwner: !!lent, remote: isPlain ? remote : undefined });
    const headers = { ...request.headers, ...signature, host: url.host };
    return { method, url, headers, body: held ? Readable.from([held]) : request };
  }

  /** Many sites share one address, so a request that names another must not go there. */
  #urlOf({ url: target = '', headers }: IncomingMessage): URL {
    const url = URL.parse(target.startsWith('/') ? this.#origin + target : target);
    const named = URL.parse(`${url?.protocol}//${headers.host ?? url?.host}`);
    const isOwn = (each: URL | null): each is URL =>
      each?.origin.replace(/\.$/, '') === this.#origin && !each.username && !each.password;
    if (!isOwn(url) || !isOwn(named))
      throw new Error(`A request on a connection to ${this.#origin} may name no other host.`);
    if (headers.upgrade?.toLowerCase().includes('websocket'))
      throw this.#parts.gate.needsGrant(this.#destination.name, 'A WebSocket can send anything');
    return new URL(this.#origin + url.pathname + url.search);
  }

  async #hold(request: IncomingMessage): Promise<Buffer> {
    const reading = this.#reading.then(() =>
      readUpTo(request.iterator({ destroyOnReturn: false }), MAX_QUERY_BYTES),
    );
    this.#reading = reading.catch(() => undefined);
    const body = await reading;
    if (!body)
      throw this.#parts.gate.needsGrant(this.#destination.name, 'A request of over 8 MiB is no read');
    return body;
  }
}

function hasBody({ headers }: IncomingMessage): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length'] ?? 0) > 0;
}
