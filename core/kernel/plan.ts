import satisfies from 'semver/functions/satisfies.js';
import { checkManifest } from './manifest.ts';
import type { KernelOptions, Plugin } from './types.ts';

/** Who owns which name, and who cannot run, worked out from the manifests alone. */
export class Plan {
  readonly plugins: Plugin[];
  readonly #providers = new Map<string, Plugin>();
  readonly #points = new Map<string, Map<string, Plugin>>();
  readonly #adviseOnMissing: KernelOptions['adviseOnMissing'];

  constructor({ packages, adviseOnMissing }: KernelOptions) {
    this.#adviseOnMissing = adviseOnMissing;
    this.plugins = packages.map((found) => ({ ...found, ...checkManifest(found.manifest) }));
    // A broken plugin keeps the names that nobody else wants, so that asking for one explains why.
    for (const plugin of this.plugins) if (!plugin.problem) this.#claim(plugin);
    for (const plugin of this.plugins) if (plugin.problem) this.#claimFree(plugin);

    const checked = new Set<Plugin>();
    for (const plugin of this.plugins) this.#checkNeeds(plugin, [], checked);
  }

  provider(service: string): Plugin | undefined {
    return this.#providers.get(service);
  }

  /** Contribution name to its plugin, in the order of the packages. */
  contributors(point: string): Map<string, Plugin> {
    const owners = this.#points.get(point) ?? new Map<string, Plugin>();
    this.#points.set(point, owners);
    return owners;
  }

  /** The plugins that must run before this one, by id. */
  dependencies(plugin: Plugin): Plugin[] {
    return Object.keys(plugin.manifest.requires)
      .flatMap((service) => this.provider(service) ?? [])
      .toSorted((a, b) => (a.id < b.id ? -1 : 1));
  }

  /** The plugins whose services this one requires or has found. */
  usedBy(plugin: Plugin): Plugin[] {
    return [...this.dependencies(plugin), ...(plugin.found ?? [])];
  }

  /** Whether a plugin uses another, directly or through others. */
  uses(plugin: Plugin, other: Plugin, seen = new Set<Plugin>()): boolean {
    if (seen.has(plugin)) return false;
    seen.add(plugin);
    return this.usedBy(plugin).some((each) => each === other || this.uses(each, other, seen));
  }

  /** Why `service` cannot be used by a plugin that asks for `range`, if it cannot. */
  mismatch(service: string, range: string): string | undefined {
    const provider = this.provider(service);
    if (!provider) {
      const advice = this.#adviseOnMissing?.(service);
      return `it needs the ${service} service, which no enabled plugin provides${advice ? `. ${advice}` : ''}`;
    }
    const version = provider.manifest.provides[service]!;
    if (satisfies(version, range)) return undefined;
    return `it needs ${service} ${range}, and ${provider.id} provides ${version}`;
  }

  #names({ manifest }: Plugin): { owners: Map<string, Plugin>; name: string; kind: string }[] {
    const services = Object.keys(manifest.provides).map((name) => ({
      owners: this.#providers,
      name,
      kind: 'services',
    }));
    const contributions = Object.entries(manifest.contributes).flatMap(([kind, entries]) =>
      Object.keys(entries).map((name) => ({ owners: this.contributors(kind), name, kind })),
    );
    return [...services, ...contributions];
  }

  #claim(plugin: Plugin): void {
    const taken = this.#names(plugin).find(({ owners, name }) => owners.has(name));
    if (!taken) return this.#claimFree(plugin);
    const { id } = taken.owners.get(taken.name)!;
    plugin.problem = `${id} already has "${taken.name}" among its ${taken.kind}; disable one of the two`;
  }

  #claimFree(plugin: Plugin): void {
    for (const { owners, name } of this.#names(plugin)) if (!owners.has(name)) owners.set(name, plugin);
  }

  #checkNeeds(plugin: Plugin, path: Plugin[], checked: Set<Plugin>): void {
    if (path.includes(plugin)) {
      const cycle = [...path.slice(path.indexOf(plugin)), plugin];
      const problem = `it is in a dependency cycle: ${cycle.map(({ id }) => id).join(' → ')}`;
      for (const member of cycle) member.problem ??= problem;
    }
    if (checked.has(plugin)) return;
    checked.add(plugin);

    for (const [service, range] of Object.entries(plugin.manifest.requires)) {
      plugin.problem ??= this.mismatch(service, range);
    }
    for (const dependency of this.dependencies(plugin)) {
      this.#checkNeeds(dependency, [...path, plugin], checked);
      if (dependency.problem) plugin.problem ??= blockedBy(dependency);
    }
  }
}

export function blockedBy({ id, problem }: Plugin): string {
  return `it needs ${id}, which is disabled: ${problem}`;
}
