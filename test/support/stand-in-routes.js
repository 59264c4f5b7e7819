// Makes named hosts lead to servers on loopback. A process of claw's loads it with --import.
import dns from 'node:dns/promises';
import { syncBuiltinESMExports } from 'node:module';
import { Socket } from 'node:net';

/** Policy takes it for public. Nothing connects to it, since `connect` below goes to loopback or fails. */
const PUBLIC = '2400::1';

/** `ports` has the loopback port that stands in for each port of these names. Returns the undo. */
export function standIn({ names, ports }) {
  const [lookup, connect] = [dns.lookup, Reflect.get(Socket.prototype, 'connect')];
  dns.lookup = async (name) => {
    if (names.includes(name)) return [{ address: PUBLIC, family: 6 }];
    throw Object.assign(new Error(`getaddrinfo ENOTFOUND ${name}`), { code: 'ENOTFOUND' });
  };
  Socket.prototype.connect = function (...args) {
    const [options, connected] = Array.isArray(args[0]) ? args[0] : args;
    const name = options?.host?.toLowerCase().replace(/\.$/, '');
    if (!names.includes(name)) return connect.apply(this, args);
    // The caller's own lookup may refuse the connection, so it still runs.
    const toLoopback = (host, how, done) => {
      const found = (error) => {
        if (error || !ports[options.port])
          done(error ?? new Error(`Nothing stands in for port ${options.port}.`));
        else if (how.all) done(null, [{ address: '127.0.0.1', family: 4 }]);
        else done(null, '127.0.0.1', 4);
      };
      if (options.lookup) options.lookup(host, how, found);
      else setImmediate(found);
    };
    const port = ports[options.port] ?? options.port;
    return connect.call(this, { ...options, port, lookup: toLoopback }, connected);
  };
  syncBuiltinESMExports();
  return () => {
    dns.lookup = lookup;
    Socket.prototype.connect = connect;
    syncBuiltinESMExports();
  };
}

if (process.env.STAND_INS) standIn(JSON.parse(process.env.STAND_INS));
