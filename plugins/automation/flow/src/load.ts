// Reads a flow and those within it, checks what they name, and decides where their scripts run.
import { accessSync, closeSync, constants, fstatSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { Host, WritableFolders } from '@claw/core';
import type { Jobs, Script } from '@claw/jobs';
import type { Inference } from '@claw/infer';
import { expandHome, interpreterFor, messageOf, oneLine, openExactly, readUtf8 } from '@claw/core/lib';
import { type Flow, LIMITS, type Step } from './format.ts';
import { nameProblems } from './inputs.ts';
import { parseFlow } from './parse.ts';
import { at, quoted, refuse } from './problems.ts';

/** A flow that is ready to run. */
export interface LoadedFlow {
  name: string;
  flow: Flow;
  /** By the id of the step. */
  scripts: Map<string, Script>;
  inner: Map<string, LoadedFlow>;
  /** How many levels of flows it has, itself included. */
  depth: number;
}

export interface FlowEnvironment {
  host: Host;
  jobs: Jobs;
  inference: Inference;
  agent: string;
  /** Whether the turn may run commands at all. */
  hasShell: boolean;
  /** Looked up once for all steps. Each script is judged again as it starts. */
  writable: WritableFolders;
  /** Whether the agent may read a real path. */
  readable(path: string): boolean;
}

export class FlowLoader {
  /** The real path of each flow that was read. */
  readonly files = new Set<string>();
  readonly #environment: FlowEnvironment;
  readonly #plans = new Map<string, LoadedFlow>();
  readonly #open = new Set<string>();

  constructor(environment: FlowEnvironment) {
    this.#environment = environment;
  }

  /** `byOwner` means that no agent had a say in the choice of this file. */
  async load(given: string, byOwner: boolean): Promise<LoadedFlow> {
    const owners = byOwner && !this.#environment.writable.namedBy({ argv: [given] });
    const file = this.#locate(given, owners);
    const key = `${owners} ${file}`;
    if (this.#open.has(file)) throw new Error(`${basename(file)} would run inside itself.`);
    if (this.files.add(file).size > LIMITS.files)
      throw new Error(`One run may use ${LIMITS.files} flow files.`);

    this.#open.add(file);
    try {
      if (!this.#plans.has(key)) this.#plans.set(key, await this.#plan(file, owners));
      return this.#plans.get(key)!;
    } finally {
      this.#open.delete(file);
    }
  }

  async #plan(file: string, byOwner: boolean): Promise<LoadedFlow> {
    // A link may have been swapped since the given path was judged, so the file that is read is judged too.
    const owners = byOwner && !this.#environment.writable.namedBy({ argv: [file] });
    const heading = `${oneLine(basename(file), 120)} is not a valid flow.`;
    const flow = parseFlow(this.#environment.host, textOf(file), heading);
    const name = oneLine(flow.name ?? basename(file), 120);
    const plan: LoadedFlow = { name, flow, scripts: new Map(), inner: new Map(), depth: 1 };

    const problems: string[] = [];
    for (const step of flow.steps) {
      try {
        if (step.script) plan.scripts.set(step.id, this.#script(step, dirname(file), owners));
        else if (step.flow) await this.#nest(plan, step, dirname(file), owners);
        else await this.#checkPrompt(step, owners);
      } catch (error) {
        problems.push(...at(`step ${quoted(step.id)}`, [messageOf(error).replaceAll('\n', '\n  ')]));
        // Many steps may name one broken flow, and each level would read it again.
        if (step.flow) break;
      }
    }
    refuse(heading, problems.values());
    return plan;
  }

  #script({ id, script, args = [], secrets, timeoutSeconds }: Step, cwd: string, byOwner: boolean): Script {
    if (!this.#environment.hasShell) throw new Error('a script needs the shell tool, which this turn lacks.');
    const file = resolve(cwd, expandHome(script!));
    const interpreter = interpreterFor(file);
    const exposed = byOwner && this.#environment.writable.namedBy({ argv: [file, ...args], cwd });
    const owners = byOwner && !exposed;
    const why = exposed
      ? ` It names a file in ${exposed}, which an agent can write. Give such a path in "input".`
      : '';
    const real = this.#locate(file, owners, why);
    // The sandbox may not see a link that leads to the script.
    const argv = [...interpreter, owners ? file : real, ...args];
    if (interpreter.length === 0 && !isExecutable(real))
      throw new Error(`${quoted(script!)} is not executable, and does not end in .py, .js, .ts or .sh.`);
    if (secrets?.length && !owners) throw new Error(`it runs in the sandbox, so it gets no "secrets".${why}`);
    return { name: id, argv, cwd, owners, secrets, timeoutSeconds };
  }

  async #nest(
    plan: LoadedFlow,
    { id, flow, input = {} }: Step,
    folder: string,
    owners: boolean,
  ): Promise<void> {
    const inner = await this.load(resolve(folder, expandHome(flow!)), owners);
    if (inner.depth >= LIMITS.nesting) throw new Error(`flows may be nested ${LIMITS.nesting} deep.`);
    refuse(`its "input" does not fit ${inner.name}:`, nameProblems(inner.flow, Object.keys(input)));
    plan.inner.set(id, inner);
    plan.depth = Math.max(plan.depth, inner.depth + 1);
  }

  async #checkPrompt({ model, schema }: Step, owners: boolean): Promise<void> {
    if (model && !owners)
      throw new Error(`a flow that an agent starts or can write uses the agent's model. Leave out "model".`);
    await this.#environment.inference.check({ model, schema });
  }

  /** The real path of a file. Only the owner's flows learn anything of what the agent may not read. */
  #locate(path: string, owners: boolean, why = ''): string {
    const { agent } = this.#environment;
    const real = realFile(path);
    const shown = oneLine(path, 300);
    if (!owners && !this.#environment.readable(real ?? path))
      throw new Error(
        `${shown} lies outside what the agent "${agent}" may read, and this runs with its rights.${why}`,
      );
    if (!real) throw new Error(`There is no file ${shown}.`);
    return real;
  }
}

function textOf(file: string): string {
  using open = new DisposableStack();
  const fd = open.adopt(openExactly(file), closeSync);
  if (fstatSync(fd).size > LIMITS.fileBytes)
    throw new Error(`${file} is over the limit of ${LIMITS.fileBytes / 1024} KiB.`);
  return readUtf8(fd, file)!;
}

function realFile(path: string): string | undefined {
  try {
    return statSync(path).isFile() ? realpathSync.native(path) : undefined;
  } catch {
    return undefined;
  }
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
