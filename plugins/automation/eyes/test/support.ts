import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readText } from '@claw/core/lib';
import { tryLock } from '@claw/core/lib/system';
import { onTestFinished } from 'vitest';

/** A definition with one detector on each source, all routed to one handler. */
export function definition(name, ...pairs: [source: object, detector: string, more?: object][]) {
  return {
    version: 1,
    name,
    sources: pairs.map(([source], index) => ({ id: `s${index}`, ...source })),
    detectors: pairs.map(([, type, more], index) => ({
      id: `d${index}`,
      type,
      source: `s${index}`,
      ...more,
    })),
    handlers: [{ id: 'h', type: 'agent', agent: 'main', instruction: 'Tell me.' }],
    routes: pairs.map((_, index) => ({ detector: `d${index}`, handler: 'h' })),
  };
}

export const folder = (root, more = {}) =>
  [{ type: 'file', root, every: '1s', ...more }, 'file.change'] as never;

export function put(path: string, text: string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

/** The home's daemon. It is gone when the test ends, and so are the gateways that would start another. */
export function daemonOf(home) {
  const dir = join(home.dir, 'state/plugins/eyes');
  const gateways = [];
  const pid = () => {
    const unlock = tryLock(join(dir, 'daemon.lock'));
    unlock?.();
    return unlock ? undefined : Number(readText(join(dir, 'daemon.pid'))) || undefined;
  };
  const kill = async () => {
    const victim = pid();
    if (!victim) return;
    process.kill(victim, 'SIGKILL');
    while (pid() === victim) await new Promise((resolve) => setTimeout(resolve, 10));
  };
  const killGateways = async () => {
    for (const gateway of gateways.splice(0)) await (gateway.process.kill('SIGKILL'), gateway.done);
  };
  onTestFinished(() => killGateways().then(kill));
  return { pid, kill, killGateways, startGateway: async () => void gateways.push(await home.gateway()) };
}

/** The events that the model has been asked about, oldest first. */
export function seenBy(model) {
  const texts = model.requests.flatMap(({ messages }) => messages.at(-1).content ?? []);
  const payloads = texts.flatMap((text) => /^\{"source":"Eyes".*\}/m.exec(text)?.[0] ?? []);
  return payloads.flatMap((json) => JSON.parse(json).events);
}
