import type { Points, Services } from '../contracts/index.ts';
import type { Context, Contribution } from '../contracts/plugin.ts';
import { isDiskFull, onceThereIsRoom } from '../lib/disk.ts';
import { messageOf } from '../lib/errors.ts';
import { within } from '../lib/time.ts';
import { createPluginContainer, notDeclared, resolveService } from './container.ts';
import { EventBus, type Subscription } from './events.ts';
import { blockedBy, Plan } from './plan.ts';
import { validate } from './schema.ts';
import { Scope } from './scope.ts';
import type { KernelOptions, Plugin, PluginStatus } from './types.ts';

/** Starts each plugin when it is first needed, and undoes all that it did when it stops or fails. */
export class Kernel {
  readonly #options: KernelOptions;
  readonly #timeoutMs: number;
  readonly #plan: Plan;
  /** Each service, while its provider runs. */
  readonly #services = new Map<string, unknown>();
  readonly #events = new EventBus();
  /** The code behind each declaration, while its plugin runs. */
  readonly #added = new Map<object, unknown>();
  /** In the order in which they began to start, so dependents come later. */
  readonly #running = new Set<Plugin>();
  #stopped = false;

  constructor(options: KernelOptions) {
    this.#options = options;
    this.#timeoutMs = options.timeoutMs ?? 10_000;
    this.#plan = new Plan(options);
  }

  /** Starts the provider of a service, if there is one, and returns the service. */
  async find<Name extends keyof Services>(name: Name): Promise<Services[Name] | undefined> {
    const provider = this.#plan.provider(name);
    if (!provider) return undefined;
    await this.#start(provider);
    return this.#runningService(name) as Services[Name];
  }

  list<P extends keyof Points>(point: P): Contribution<Points[P]['declaration']>[] {
    return Array.from(this.#plan.contributors(point), ([name, { id, dir, manifest, problem }]) => ({
      name,
      plugin: id,
      packageDir: dir,
      declaration: manifest.contributes[point]![name] as Points[P]['declaration'],
      problem,
    }));
  }

  async load<P extends keyof Points>(point: P, name: string): Promise<Points[P]['value']> {
    const plugin = this.#plan.contributors(point).get(name);
    if (!plugin) throw new Error(`No enabled plugin has "${name}" among its ${point}.`);
    await this.#start(plugin);
    const value = this.#added.get(plugin.manifest.contributes[point]![name]!);
    if (!value)
      throw new Error(`Plugin ${plugin.id} declares "${name}" among its ${point}, and never added it.`);
    return value as Points[P]['value'];
  }

  readonly emit: Context['emit'] = async (event, payload, concerns = () => true) => {
    const declared = this.list('listeners').filter(
      (listener) => listener.declaration.event === event && concerns(listener),
    );
    // With nothing to start, listeners hear in the same tick, and so in the order of the events.
    const started =
      declared.length > 0 ? await Promise.all(declared.map((each) => this.#subscribe(each))) : [];
    return this.#events.emit(event, payload, started);
  };

  /** Lets a plugin use further secrets, such as those that the settings of one of its contributions name. */
  grantSecrets(id: string, names: string[]): void {
    const plugin = this.#plan.plugins.find((each) => each.id === id)!;
    for (const name of names) (plugin.grantedSecrets ??= new Set()).add(name);
  }

  /** Reports every problem that can be found without running a plugin, and those met while running. */
  status(): PluginStatus[] {
    for (const plugin of this.#plan.plugins) plugin.problem ??= this.#configFor(plugin).problem;
    return this.#plan.plugins.map((plugin) => this.#statusOf(plugin));
  }

  /** Stops a plugin and its dependents, for a fault that the host has seen. Returns whether it was running. */
  async disable(id: string, problem: string): Promise<boolean> {
    const plugin = [...this.#running].find((each) => each.id === id && !each.problem);
    if (plugin) await this.#fail(plugin, problem);
    return !!plugin;
  }

  /** Stops every plugin, dependents first. Nothing starts afterwards. */
  async stop(): Promise<void> {
    this.#stopped = true;
    while (this.#running.size > 0) {
      const running = [...this.#running];
      const inUse = new Set(running.flatMap((plugin) => this.#plan.usedBy(plugin)));
      await this.#stop(running.findLast((plugin) => !inUse.has(plugin)) ?? running.at(-1)!);
    }
  }

  #runningService(name: string): unknown {
    if (!this.#services.has(name)) throw new Error(`the ${name} service is not running`);
    return this.#services.get(name);
  }

  async #findFor(plugin: Plugin, scope: Scope, name: string, range: string): Promise<unknown> {
    const provider = this.#plan.provider(name);
    if (!provider) return undefined;
    const mismatch = this.#plan.mismatch(name, range);
    if (mismatch) throw new Error(`Plugin ${plugin.id} cannot go on: ${mismatch}`);
    const isNew = provider !== plugin && !plugin.found?.has(provider) && !scope.signal.aborted;
    // Of two that use each other, the one that is required or was found first outlives the other.
    if (isNew && !this.#plan.uses(provider, plugin)) (plugin.found ??= new Set()).add(provider);
    return this.find(name as keyof Services);
  }

  /** A listener that cannot be started fails when it is called, as any other would. */
  async #subscribe({ name, plugin }: Contribution): Promise<Subscription> {
    const listener = await this.load('listeners', name).catch(
      (error: unknown) => () => Promise.reject(error),
    );
    return { listener, log: this.#options.log(plugin) };
  }

  async #start(plugin: Plugin): Promise<void> {
    // A full disk is no fault of the plugin's, so it is started again when it is next needed.
    const undo = async (error: unknown): Promise<never> => {
      await this.#stop(plugin);
      throw error;
    };
    if (!plugin.problem) await (plugin.started ??= this.#boot(plugin).catch(undo));
    if (plugin.problem) throw new Error(`Plugin ${plugin.id} is disabled: ${plugin.problem}`);
  }

  async #boot(plugin: Plugin): Promise<void> {
    for (const dependency of this.#plan.dependencies(plugin)) {
      await this.#start(dependency).catch((error: unknown) => {
        if (isDiskFull(error)) throw error;
      });
      if (dependency.problem) plugin.problem ??= blockedBy(dependency);
    }
    if (this.#stopped) throw new Error('claw is stopping.');

    const { config, problem } = this.#configFor(plugin);
    plugin.problem ??= problem;
    if (plugin.problem) return;

    plugin.scope = new Scope(this.#options.log(plugin.id), this.#timeoutMs);
    this.#running.add(plugin);
    const context = this.#contextFor(plugin, plugin.scope, config);
    try {
      await within(this.#timeoutMs, () => this.#run(plugin, context), 'it did not finish in time');
      this.#options.onChange?.(this.#statusOf(plugin));
    } catch (error) {
      if (isDiskFull(error)) throw error;
      await this.#fail(plugin, `it failed to start: ${messageOf(error)}${this.#cycleAt(plugin)}`);
    }
  }

  /** A start that awaits an optional service whose provider needs the plugin itself can never end. */
  #cycleAt(plugin: Plugin): string {
    const waiting = Object.keys(plugin.manifest.optional)
      .flatMap((name) => this.#plan.provider(name) ?? [])
      .find((provider) => provider.started && this.#plan.uses(provider, plugin));
    return waiting ? ` (its optional ${waiting.id} waits for it, so find that only after the start)` : '';
  }

  async #run(plugin: Plugin, context: Context): Promise<void> {
    const start = await plugin.load();
    if (typeof start !== 'function') throw new Error('its default export is not a function');
    await start(context);
    const missing = Object.keys(plugin.manifest.provides).find((name) => !this.#services.has(name));
    if (missing) throw new Error(`it declares the ${missing} service and did not provide it`);
  }

  async #fail(plugin: Plugin, problem: string): Promise<void> {
    if (plugin.problem) return;
    plugin.problem = problem;
    this.#options.log(plugin.id).error(`Disabled: ${problem}`);
    this.#options.onChange?.(this.#statusOf(plugin));
    for (const other of [...this.#running].toReversed()) {
      if (this.#plan.dependencies(other).includes(plugin)) await this.#fail(other, blockedBy(plugin));
    }
    await this.#stop(plugin);
  }

  async #stop(plugin: Plugin): Promise<void> {
    this.#running.delete(plugin);
    await plugin.scope?.close();
    plugin.scope = plugin.started = plugin.found = undefined;
  }

  #statusOf(plugin: Plugin): PluginStatus {
    const { id, problem } = plugin;
    if (problem) return { id, state: 'broken', problem };
    return { id, state: this.#running.has(plugin) ? 'running' : 'idle' };
  }

  /** A plugin gets its own copy of the top-level keys that its schema names. */
  #configFor({ manifest }: Plugin): { config: object; problem?: string } {
    if (!manifest.config) return { config: {} };
    const { name, values } = this.#options.config;
    const keys = manifest.config.properties ?? {};
    const config = structuredClone(Object.fromEntries(Object.entries(values).filter(([key]) => key in keys)));
    try {
      const problems = validate(manifest.config, config);
      return { config, problem: problems.length > 0 ? `${name}: ${problems.join('; ')}` : undefined };
    } catch (error) {
      return { config, problem: `its config schema is invalid: ${messageOf(error)}` };
    }
  }

  #contextFor(plugin: Plugin, scope: Scope, config: object): Context {
    const log = this.#options.log(plugin.id);
    const { provides, contributes } = plugin.manifest;
    const own = createPluginContainer(plugin, {
      config,
      secrets: this.#options.secrets,
      use: (name) => this.#runningService(name),
      find: (name, range) => this.#findFor(plugin, scope, name, range),
    });
    return {
      config: own.resolve('config'),
      log,
      secrets: own.resolve('secrets'),
      signal: scope.signal,
      packageDir: plugin.dir,
      dataDir: (part) => this.#options.dataDir(plugin.id, part ?? ''),

      defer: (undo) => scope.defer(undo),
      spawn: (name, task) => {
        onceThereIsRoom(task, scope.signal).catch(async (error: unknown) => {
          if (!scope.signal.aborted)
            await this.#fail(plugin, `its task "${name}" failed: ${messageOf(error)}`);
        });
      },

      provide: (name, service) => {
        declared(provides, name, 'provides');
        scope.effect(() => {
          this.#services.set(name, service);
          return () => void this.#services.delete(name);
        });
      },
      use: (name) => resolveService(own, 'requires', name),
      find: async (name) => resolveService(own, 'optional', name),

      add: (point, name, value) => {
        const declaration = declared(contributes[point] ?? {}, name, `contributes.${point}`);
        scope.effect(() => {
          this.#added.set(declaration, value);
          return () => void this.#added.delete(declaration);
        });
      },
      declared: (point) => Object.keys(contributes[point] ?? {}),
      list: (point) => this.list(point),
      load: (point, name) => this.load(point, name),

      on: (event, listener) => scope.effect(() => this.#events.on(event, { listener, log })),
      emit: this.emit,
    };
  }
}

function declared<Value>(entries: Record<string, Value>, name: string, field: string): Value {
  if (Object.hasOwn(entries, name)) return entries[name]!;
  throw notDeclared(name, field);
}
