// Loaded ahead of the gateway. It answers each message from its parent with what the process uses.
import { readdirSync } from 'node:fs';

/** The least since the last reading stands for the live heap. Forcing a collection would flatter the rest. */
let leastHeap = Infinity;
const sample = () => (leastHeap = Math.min(leastHeap, process.memoryUsage().heapUsed));
setInterval(sample, 250).unref();

process.on('message', () => {
  const { user, system } = process.cpuUsage();
  process.send({
    heap: sample() / 2 ** 20,
    resident: process.memoryUsage.rss() / 2 ** 20,
    handles: readdirSync('/dev/fd').length,
    cpuMs: (user + system) / 1000,
  });
  leastHeap = Infinity;
});
process.on('disconnect', () => process.exit());
