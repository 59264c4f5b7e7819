// The way from an author's folder to a signed package. `pack` and `publish` both take it.
import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { CliRun } from '@claw/core';
import { checkManifest } from '@claw/core/kernel';
import { checkSkill } from '@claw/core/lib/skill';
import * as format from '@claw/registry/client';
import { explainFailure } from '@claw/registry/client/install';
import type { Profile } from '../profile.ts';
import { buildPlugin, needsBuild } from '@claw/registry/build';
import { INSTALL_DIR } from '../install.ts';
import { SIGNING_KEY, signingKey } from './keys.ts';
import { findLeaks } from './leaks.ts';

export type Packed = Awaited<ReturnType<typeof format.pack>>;

export interface PackFlags {
  registry?: string;
  dryRun?: boolean;
  notSecret?: string[];
}

/** Builds, checks and signs the folder that the command names. `leaveOut` holds paths that must not go. */
export async function prepare(
  kind: format.Kind,
  run: CliRun<PackFlags>,
  profile: Profile,
  leaveOut: string[] = [],
): Promise<Packed> {
  const folder = resolve(run.args[0] ?? '.');
  return explainFailure(folder, 'packed', async () => {
    const files = await filesOf(kind, folder);
    for (const path of [format.SIGNATURE_FILE, ...leaveOut]) files.delete(path);
    const metadata = format.metadataOf(files, kind);
    format.checkPublishable(metadata);
    if (metadata.kind === 'plugin') refuseBadManifest(metadata);
    else warnOfLint(files, folder, run);
    refuseLeaks(files, folder, run, profile);
    refuseBlocked(await format.scanPackage({ files, metadata }), run);

    const secretKey = run.options.dryRun ? profile.secrets.get(SIGNING_KEY) : signingKey(profile, run);
    return format.pack(files, { kind, secretKey });
  });
}

function filesOf(kind: format.Kind, folder: string): Promise<format.Files> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new Error('there is no such folder');
  return kind === 'plugin' && needsBuild(folder)
    ? buildPlugin(folder, INSTALL_DIR)
    : format.readFolder(folder);
}

function refuseBadManifest({ manifest }: format.PluginMetadata): void {
  const { problem } = checkManifest(structuredClone(manifest));
  if (problem) throw new Error(problem);
}

/** Most skills in use break the specification somewhere, and clients load them, so these only warn. */
function warnOfLint(files: format.Files, folder: string, { warn }: CliRun<object>): void {
  const [path, data] = [...files].find(([name]) => name.toLowerCase() === 'skill.md')!;
  for (const { line, message } of checkSkill(data.toString(), basename(folder))) {
    warn(`warning: ${path}:${line} ${message}`);
  }
}

function refuseLeaks(
  files: format.Files,
  folder: string,
  run: CliRun<PackFlags>,
  { secrets }: Profile,
): void {
  const { notSecret = [] } = run.options;
  const leaks = findLeaks(files, folder, secrets).filter(({ path }) => !notSecret.includes(path));
  if (leaks.length === 0) return;
  throw new Error(
    [
      'it would ship secrets.',
      ...leaks.map(({ path, line, what }) => `  ${path}:${line} ${what}`),
      'Remove them, or name the files in .clawignore. If a file holds no real secret, add --not-secret FILE.',
    ].join('\n'),
  );
}

function refuseBlocked({ verdict, findings }: format.ScanResult, { warn }: CliRun<object>): void {
  const described = (severity: string): string[] =>
    findings.filter((finding) => finding.severity === severity).map(format.describeFinding);
  for (const finding of described('warn')) warn(`warning: ${finding}`);
  if (verdict !== 'block') return;
  throw new Error(
    ['the scan that installers run would block it. Change these:', ...described('block')].join('\n  '),
  );
}
