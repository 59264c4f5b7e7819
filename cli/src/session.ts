import { once } from 'node:events';
import type { CallOptions, CliDeclaration, CliRun } from '@claw/core';
import type { Kernel } from '@claw/core/kernel';
import { boot, commandDuty } from './boot.ts';
import { invalidValues, pluginsSchema, unknownKeys } from './config-schema.ts';
import { knownDamage } from './database/upkeep.ts';
import { type HomeClient, NoAnswer } from './home/client.ts';
import { isRepeatable, type RemoteCommand, type RemoteResult } from './home/holder.ts';
import type { Paths } from './paths.ts';
import { Profile } from './profile.ts';

export type Given = Pick<CliRun, 'args' | 'options'>;

/** One command in the user's own process: its reading of the profile, and its way to the home. */
export class Session {
  readonly profile: Profile;
  /** Runs local commands. Whatever needs the store runs in the holder's kernel. */
  readonly kernel: Kernel;
  readonly client: HomeClient;
  readonly #runLine: (argv: string[]) => Promise<number>;

  constructor(paths: Paths, client: HomeClient, runLine: (argv: string[]) => Promise<number>) {
    this.profile = new Profile(paths);
    this.kernel = boot(this.profile, commandDuty('terminal'));
    this.client = client;
    this.#runLine = runLine;
  }

  cliRun(given: Given): CliRun {
    return {
      ...given,
      cwd: process.cwd(),
      print: (text) => void process.stdout.write(`${text}\n`),
      async drained() {
        if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
      },
      warn: (text) => void process.stderr.write(`${text}\n`),
      async confirm(text) {
        process.stderr.write(`${text}\n`);
        if (!given.options.yes) await (await import('@claw/registry/client/install')).confirm('Accept that?');
      },
      call: (method, params = {}, options = {}) => this.#call(method, params, options),
      claw: async (...argv) => {
        await this.#applyChanges();
        return this.#runLine(argv);
      },
    };
  }

  /** Throws if config.yaml cannot be read, and warns of its unknown keys and of faults in secrets.env. */
  checkConfig(): void {
    const { unreadable, values, paths } = this.profile;
    if (unreadable) throw unreadable;
    // Going on would run a plugin that the owner meant to turn off.
    const unclear = values.plugins ? invalidValues([pluginsSchema], values) : [];
    if (unclear.length > 0)
      throw new Error(`${paths.config}: ${unclear.join('; ')}. Turn a plugin off with "enabled: false".`);
    for (const problem of unknownKeys(this.profile.schemas(), values))
      console.error(`claw: ${paths.config}: ${problem}`);
    for (const problem of this.profile.secrets.problems()) console.error(`claw: ${problem}`);
  }

  async runContributed(name: string, { local }: CliDeclaration, given: Given): Promise<number> {
    this.checkConfig();
    const damage = name !== 'doctor' && knownDamage(this.profile.paths.home);
    if (damage) console.error(`claw: ${damage}`);
    const run = this.cliRun(given);
    if (local) return (await (await this.kernel.load('cli', name))(run)) ?? 0;

    const command: RemoteCommand = { name, ...given, cwd: run.cwd, confirmed: [] };
    for (;;) {
      const { code, changed, unconfirmed } = await this.#call<RemoteResult>('cli', command, {
        onEvent: (event: { print: string } | { warn: string }) =>
          'print' in event ? run.print(event.print) : run.warn(event.warn),
      });
      this.profile.changed ||= changed;
      if (unconfirmed === undefined) return code;
      await run.confirm(unconfirmed);
      command.confirmed.push(unconfirmed);
    }
  }

  /** Has a holder whose database files were deleted write them back, before this process reads them. */
  async rescueDatabase(): Promise<void> {
    // Whatever keeps it from that shows when the files are read.
    await this.client.callIfHeld('store.rescue').catch(() => undefined);
  }

  async close(): Promise<void> {
    await this.kernel.stop();
    await this.#applyChanges().catch((error: unknown) => {
      if (!(error instanceof NoAnswer)) throw error;
      console.error(`claw: The change is saved, and not yet applied. ${error.message}`);
    });
  }

  async #call<Result>(method: string, params: object, options: CallOptions): Promise<Result> {
    await this.#applyChanges();
    return this.client.call(method, params, { ...options, repeatable: isRepeatable(this.kernel, method) });
  }

  /** Has the holder start its plugins again, and waits until a gateway is back. */
  async #applyChanges(): Promise<void> {
    if (!this.profile.changed) return;
    this.profile.changed = false;
    const holder = await this.client.status();
    if (holder?.config !== this.profile.paths.config) return;
    await this.client.order('reload');
    if (holder.role === 'gateway' && !(await this.client.readyGateway())) {
      console.error('claw: The gateway did not start again with this change. See `claw gateway logs`.');
    }
  }
}
