// Keeps callers that never finish a request from taking all of a listener's connections.
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

const MAX_CONNECTIONS = 1000;
/** A request that has not ended must bring this many bytes in each period. The poorest phone line does. */
const MIN_PERIOD_BYTES = 10 * 1024;
const PERIOD_MS = 30_000;
const WARN_EVERY_MS = 3600 * 1000;

const TIMED_OUT = 'HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n';

interface Connection {
  timer: NodeJS.Timeout;
  /** What had been read when its present period began. */
  bytesRead: number;
  request?: IncomingMessage;
  response?: ServerResponse;
}

/**
 * Closes a connection whose request comes too slowly. When the listener is full, a newcomer takes the place of
 * the one that has stalled for longest, and never of one whose request is being answered.
 */
export function dropSlowCallers(server: Server, warn: (line: string) => void): void {
  /** In the order in which their periods began. */
  const connections = new Map<Socket, Connection>();
  let warnedAt = -Infinity;

  function drop(socket: Socket, why?: string): void {
    if (why && performance.now() - warnedAt > WARN_EVERY_MS) {
      warnedAt = performance.now();
      warn(`Closed a connection from ${socket.remoteAddress}: ${why}. Others are not logged for an hour.`);
    }
    const { request, response } = connections.get(socket)!;
    if (request && !response?.headersSent) socket.write(TIMED_OUT);
    connections.delete(socket);
    socket.destroy();
  }

  function beginPeriod(socket: Socket, change?: Partial<Connection>): void {
    const connection = connections.get(socket);
    if (!connection) return;
    connections.delete(socket);
    connections.set(socket, { ...connection, ...change, bytesRead: socket.bytesRead });
    connection.timer.refresh();
  }

  function endPeriod(socket: Socket): void {
    const connection = connections.get(socket);
    if (!connection) return;
    const bytes = socket.bytesRead - connection.bytesRead;
    // A paused socket is waiting for the route to read.
    if (isBeingAnswered(connection) || bytes >= MIN_PERIOD_BYTES || socket.isPaused())
      return beginPeriod(socket);
    // A browser opens spare connections, which are no news.
    const hasBegun = bytes > 0 || connection.request?.complete === false;
    drop(socket, hasBegun ? `its request brought under 10 KiB in ${PERIOD_MS / 1000} seconds` : undefined);
  }

  server.on('connection', (socket: Socket) => {
    const timer = setTimeout(() => endPeriod(socket), PERIOD_MS).unref();
    connections.set(socket, { timer, bytesRead: 0 });
    socket.once('close', () => {
      clearTimeout(timer);
      connections.delete(socket);
    });
    if (connections.size <= MAX_CONNECTIONS) return;
    const [stalled] = connections.entries().find(([, connection]) => !isBeingAnswered(connection))!;
    drop(stalled, `the limit of ${MAX_CONNECTIONS} connections is reached`);
  });
  server.prependListener('request', (request, response) => {
    const { socket } = request;
    beginPeriod(socket, { request, response });
    response.once('finish', () => beginPeriod(socket));
  });
}

function isBeingAnswered({ request, response }: Connection): boolean {
  return !!request?.complete && !response?.writableFinished;
}
