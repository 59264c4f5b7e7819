import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { messageOf } from '@claw/core/lib';
import { O_PATH } from '@claw/core/lib/system';

const POLL_MS = 100;

/** The TCP ports that are listened on in the network of a process, each with socat's address for it. */
export function listeningPorts(pid: number | 'self'): Map<number, string> {
  const tables = [
    ['tcp6', 'TCP6:[::1]'],
    ['tcp', 'TCP4:127.0.0.1'],
  ];
  const found = tables.flatMap(([table, address]) =>
    Array.from(readProc(`${pid}/net/${table}`).matchAll(/:([\dA-F]{4}) 0+:0000 0A/g), ([, hex]) => {
      const port = Number.parseInt(hex!, 16);
      return [port, `${address}:${port}`] as const;
    }),
  );
  return new Map(found);
}

/** Empty once the process has gone. */
export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

/** A running command's own network. */
export interface CommandNetwork {
  /** The granted ports on which it may serve. */
  ports: number[];
  listening(): Map<number, string>;
  /** The Unix socket that leads in. Its first line names where to. */
  entrance: string;
  notes: Set<string>;
}

/** Listens on the machine's loopback for the granted ports that commands serve on. */
export class PortForwarder {
  readonly #insides = new Set<CommandNetwork>();
  readonly #servers = new Map<number, { inside: CommandNetwork; server: Server }>();
  #timer?: NodeJS.Timeout;

  readonly isServed = (port: number): boolean => this.#servers.get(port)?.server.listening ?? false;

  /** Returns the undo. */
  follow(inside: CommandNetwork): () => void {
    if (inside.ports.length > 0) this.#insides.add(inside);
    void this.refresh();
    return () => {
      this.#insides.delete(inside);
      void this.refresh();
    };
  }

  async refresh(): Promise<void> {
    clearTimeout(this.#timer);
    if (this.#insides.size > 0) this.#timer = setTimeout(() => void this.refresh(), POLL_MS).unref();

    const listening = new Map(Array.from(this.#insides, (inside) => [inside, inside.listening()]));
    for (const [port, { inside, server }] of this.#servers) {
      if (listening.get(inside)?.has(port)) continue;
      server.close();
      this.#servers.delete(port);
    }
    const fresh = [...listening].flatMap(([inside, targets]) =>
      inside.ports.flatMap((port) =>
        targets.has(port) && !this.#servers.has(port) ? this.#serve(inside, port, targets.get(port)!) : [],
      ),
    );
    await Promise.all(fresh);
  }

  #serve(inside: CommandNetwork, port: number, target: string): Promise<void> {
    const server = createServer({ allowHalfOpen: true }, (client) =>
      forwardConnection(client, inside.entrance, target),
    );
    this.#servers.set(port, { inside, server });
    return new Promise((resolve) => {
      server.listen(port, '127.0.0.1', resolve).on('error', (error) => {
        inside.notes.add(`Port ${port} cannot be reached from outside this command: ${messageOf(error)}`);
        resolve();
      });
    });
  }
}

/** The command can write where the entrance is, so a link there, to claw's own socket say, is not followed. */
function forwardConnection(client: Socket, entrance: string, target: string): void {
  let fd: number;
  try {
    fd = openSync(entrance, O_PATH | constants.O_NOFOLLOW);
  } catch {
    return void client.destroy();
  }
  if (fstatSync(fd).isSocket()) {
    const inner = connect({ path: `/proc/self/fd/${fd}`, allowHalfOpen: true });
    inner.once('close', () => closeSync(fd)).write(`${target}\n`);
    pipeline(client, inner, client, () => undefined);
  } else {
    closeSync(fd);
    client.destroy();
  }
}
