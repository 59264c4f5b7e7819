import type { Log, Schema, Secrets, Start } from '../contracts/plugin.ts';
import type { Scope } from './scope.ts';

/** A plugin as the host found it. Nothing in it has been checked or run. */
export interface PluginPackage {
  id: string;
  dir: string;
  /** The `claw` field of its package.json, or the error that reading it gave. */
  manifest: unknown;
  /** Imports the code and returns its default export. */
  load(): Promise<Start>;
}

export interface KernelOptions {
  /** When two of them claim the same name, the earlier one keeps it. */
  packages: PluginPackage[];
  /** One document for all plugins. `name` stands for it in errors. */
  config: { name: string; values: Record<string, unknown> };
  secrets: Secrets;
  log(plugin: string): Log;
  dataDir(plugin: string, part: string): string;
  /** Hears when a plugin has started, or has failed while starting or running. */
  onChange?(status: PluginStatus): void;
  /** What to add to the news that no plugin provides a service. */
  adviseOnMissing?(this: void, service: string): string | undefined;
  /** For one start or one undo step. The default is ten seconds. */
  timeoutMs?: number;
}

export interface PluginStatus {
  id: string;
  state: 'idle' | 'running' | 'broken';
  problem?: string;
}

/** A manifest as the kernel sees it: names are only strings here. */
export interface CheckedManifest {
  api: string;
  provides: Record<string, string>;
  requires: Record<string, string>;
  optional: Record<string, string>;
  secrets: string[];
  contributes: Record<string, Record<string, object>>;
  config?: Schema & { properties?: object };
}

export interface Plugin extends PluginPackage {
  manifest: CheckedManifest;
  /** Why it cannot run. */
  problem?: string;
  /** Both are set from the moment it begins to start until it stops. */
  started?: Promise<void>;
  scope?: Scope;
  /** The providers of the optional services that it has asked for since it started. */
  found?: Set<Plugin>;
  /** See `Kernel.grantSecrets`. */
  grantedSecrets?: Set<string>;
}
