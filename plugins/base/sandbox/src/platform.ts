import type { Actor, CommandSpec } from '@claw/core';
import type { GuardedProxy } from '@claw/core/lib/proxy';
import type { CommandLimits } from './command-limits.ts';
import type { Environment, LaunchOptions } from './launch.ts';
import type { OwnerPrograms } from './programs.ts';
import type { ScratchFolders } from './scratch.ts';

/** A command that may run. `actor.signal` is aborted when it is killed or has ended. */
export interface ApprovedCommand extends Omit<CommandSpec, 'secrets' | 'write' | 'host'> {
  actor: Actor;
  cwd: string;
  bash: string;
  programs: OwnerPrograms;
  /** The stand-in home folder is read-only, so that a move into it fails before the original has gone. */
  closesHome?: boolean;
  limits: CommandLimits;
  secrets: Environment;
  /** Undone when the command has ended. */
  cleanup: AsyncDisposableStack;
  kill(this: void): void;
}

/** One command, and all that was set up for it. */
export interface SandboxedCommand extends ApprovedCommand {
  scratch: ScratchFolders;
  /** A folder of claw's for this command alone. It holds `gitconfig`, `gitignore` and `trust`. */
  runDir: string;
  /** The owner's package caches, under the developer grant. */
  caches: string[];
  proxy: GuardedProxy;
  token: string;
  /** What the model should hear. */
  notes: Set<string>;
}

export interface SandboxLaunch extends LaunchOptions {
  /** Where the command finds its proxy, without credentials. */
  origin: string;
  /** The ports that it listens on and that nothing outside it can reach. */
  unreachablePorts(): number[];
}

/** How an operating system confines a command. */
export interface SandboxPlatform {
  /** Whether the proxy has a port, and so needs a password. */
  sharesLoopback: boolean;
  isServed(this: void, port: number): boolean;
  /** Where a command finds its run folder. */
  inside(runDir: string): string;
  /** Opens the proxy, and returns what to launch. */
  prepareLaunch(sandboxed: SandboxedCommand): Promise<SandboxLaunch>;
  /** What to do about a sandbox that failed with this message. */
  fixFor(failure: string): string;
}

export function proxyVariables(url: string): Environment {
  const direct = 'localhost,127.0.0.1,::1,0.0.0.0';
  const names = { http_proxy: url, https_proxy: url, no_proxy: direct };
  const upper = Object.entries(names).map(([name, value]) => [name.toUpperCase(), value]);
  return { ...names, ...Object.fromEntries(upper), NODE_USE_ENV_PROXY: '1', YARN_HTTPS_PROXY: url };
}

/** Points the common tools at a folder other than the home folder. */
export function cacheVariables(folder: string): Environment {
  return {
    XDG_CACHE_HOME: `${folder}/.cache`,
    npm_config_cache: `${folder}/.npm`,
    CARGO_HOME: `${folder}/.cargo`,
    GOPATH: `${folder}/.go`,
    GOCACHE: `${folder}/.cache/go-build`,
  };
}
