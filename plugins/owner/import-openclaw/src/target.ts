import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readText, valueAt } from '@claw/core/lib';
import { envLines, envValues } from '@claw/core/lib/env';
import type { ImportPlan } from './plan.ts';

/** claw's own config and secrets. It plans additions to them, and keeps whatever is there. */
export class Target {
  readonly #plan: ImportPlan;
  readonly #config: unknown;
  /** As they will be after the import. */
  readonly #secrets: Record<string, string | undefined>;
  readonly #wanted = new Set<string>();

  constructor(plan: ImportPlan) {
    const { home } = plan.ctx.use('host');
    this.#plan = plan;
    this.#config = plan.ctx.use('config').get();
    this.#secrets = Object.fromEntries(envValues(envLines(readText(join(home, 'secrets.env')) ?? '')));
  }

  /** What config.yaml itself says, without defaults. */
  get<Value>(...path: string[]): Value | undefined {
    return (valueAt(this.#config, path) ?? undefined) as Value | undefined;
  }

  /** Plans a setting that is not set yet. Returns false if the user's own differs. */
  offer(path: string[], value: unknown): boolean {
    const present = this.get(...path);
    if (value === undefined || isDeepStrictEqual(present, JSON.parse(JSON.stringify(value)))) return true;
    if (present === undefined) this.set(path, value);
    else if (!this.#plan.isDone(keyOf(path, value)))
      this.#plan.leave(`${path.join('.')} ${JSON.stringify(value)}`, 'your own setting stays.');
    return present === undefined;
  }

  /** Plans to add to a list what it lacks. */
  extend(path: string[], items: unknown[]): void {
    const list = [...(this.get<unknown[]>(...path) ?? [])];
    for (const item of items.filter((each) => !list.some((present) => isDeepStrictEqual(present, each)))) {
      this.#plan.add({
        topic: 'Settings',
        key: keyOf(path, item),
        text: `${path.join('.')}: add ${JSON.stringify(item)}`,
        take: () => {
          list.push(item);
          this.#plan.ctx.use('host').configure([[path, list]]);
        },
      });
    }
  }

  set(path: string[], value: unknown, key = keyOf(path, value)): void {
    const text = `${path.join('.')}: ${JSON.stringify(value)}`;
    this.#plan.add({
      topic: 'Settings',
      key,
      text,
      take: () => this.#plan.ctx.use('host').configure([[path, value]]),
    });
  }

  /** Plans to keep a secret, and returns its name, which is another than `wanted` if that means something else here. */
  secret(wanted: string, value: string): string {
    const base = wanted.replaceAll(/\W/g, '_').toUpperCase().replace(/^\d/, '_$&');
    this.#wanted.add(base);
    for (let count = 0; ; count++) {
      const name = count === 0 ? base : `${base}_OPENCLAW${count > 1 ? count : ''}`;
      const key = `secret ${name}`;
      if (this.#plan.isDone(key) || this.#secrets[name] === value) return name;
      if (this.#secrets[name] || (process.env[name] || value) !== value) continue;
      this.#secrets[name] = value;
      this.#plan.ctx.use('host').mask(name, value);
      const text = name === base ? name : `${name} (${base} has another value here)`;
      this.#plan.add({ topic: 'Secrets', key, text, take: () => this.#plan.ctx.secrets.set(name, value) });
      return name;
    }
  }

  /** Whether some part of the plan has asked for a secret of this name. */
  keeps(name: string): boolean {
    return this.#wanted.has(name);
  }
}

function keyOf(path: string[], value: unknown): string {
  return `setting ${JSON.stringify([path, value])}`;
}
