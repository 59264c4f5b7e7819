import { join } from 'node:path';
import type { CliRun, Context } from '@claw/core';
import type { SkillRequest } from '@claw/skills';
import { withoutScope, writeFolder } from '@claw/registry/client';
import type { Verb } from '@claw/registry/client/declarations';
import { type Candidate, commands, type Hit, type Inspection } from '@claw/registry/client/install';
import { Installer, inTempDir, type Market, parseName, preview, search } from '@claw/registry/client/install';
import { type Ledger, ledger } from './ledger.ts';
import type manifest from './manifest.ts';

export type Ctx = Context<typeof manifest>;

export function marketOf({ config, secrets }: Ctx, signal: AbortSignal): Market {
  return { kind: 'skill', settings: config.registry, secrets, signal };
}

export function find(ctx: Ctx, query: string, options: { limit: number; registry?: string }): Promise<Hit[]> {
  return search(query, options, marketOf(ctx, ctx.signal));
}

export function info(
  ctx: Ctx,
  name: string,
  { registry, json }: { registry: string; json?: boolean },
): Promise<string> {
  const installer = skillInstaller(ctx, ctx.signal);
  return preview(name, parseName(name, installer.market, registry), installer, json);
}

export function command(ctx: Ctx, verb: Verb, run: CliRun): Promise<number | void> {
  const ask: Ledger = (request) => run.call('marketplace.skills', request);
  return commands[verb](run, skillInstaller(ctx, ctx.signal, ask));
}

/** Without `ask`, it must run in the process that holds the home. */
export function skillInstaller(
  ctx: Ctx,
  signal: AbortSignal,
  ask = ((request) => ledger(ctx, request)) as Ledger,
): Installer {
  return new Installer(ctx.use('host').home, marketOf(ctx, signal), {
    inspect: (candidate) => inspect(ctx, ask, candidate),
    names: () => ask({ action: 'names' }),
    forget: (folder) => ask({ action: 'forget', folder }),
    changed: () => ask({ action: 'refresh' }).then(() => []),
  });
}

/** The grant belongs to the new version's own folder, so the old version keeps its grant until it goes. */
async function inspect(ctx: Ctx, ask: Ledger, candidate: Candidate): Promise<Inspection> {
  const { name, files, signature, release } = candidate;
  const { source, account } = release;
  const requested = (folder: string): Promise<SkillRequest> => ask({ action: 'inspect', folder });
  const fromCopy = (dir: string): Promise<SkillRequest> => {
    writeFolder(join(dir, withoutScope(name)), files);
    return requested(join(dir, withoutScope(name)));
  };
  const accepted = await (source.type === 'link'
    ? requested(source.path)
    : inTempDir(fromCopy, ctx.dataDir('cache')));

  return {
    abilities: { ...accepted.permissions },
    notes: [
      ...(accepted.declared ? [] : ['It declares no permissions, so these are inferred from its files.']),
      ...accepted.withheld.map((reason) => `Not granted: ${reason}`),
      'Unless you trust it, it runs in a subagent that has only these permissions.',
      ...(source.type === 'link'
        ? ['They hold for the files as they are now, so an edit needs your yes again.']
        : []),
    ],
    admit: (folder) => ask({ action: 'admit', folder, accepted, publisher: signature?.key ?? account }),
  };
}
