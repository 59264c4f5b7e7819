import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { OperationHandlers, TerminalContext, TerminalManifest } from '@claw/core';
import { quote } from 'shlex';
import { CRONS, renderCronsPage } from './crons.ts';
import { IDENTITY_FILES, MANIFEST, readDeclaration } from './declaration.ts';
import { deploy } from './deploy.ts';
import { findRepository } from './git.ts';
import type manifest from './manifest.ts';
import type { Ctx } from './context.ts';

const OTHER_FILES = ['TOOLS.md', 'AGENTS.md', 'USER.md', 'HEARTBEAT.md', 'MEMORY.md'];
const PROBE = 'scripts/heartbeat.ts';

export default function operations(
  ctx: TerminalContext<typeof manifest>,
): OperationHandlers<TerminalManifest<typeof manifest>> {
  return {
    deploy: (options, caller) => deploy(ctx, { ...caller, ...ctx.use('homeClient'), options }),
    'fleet crons': ({ dir }, { cwd }) => renderCronsPage(readDeclaration(ctx, resolve(cwd, dir))).trimEnd(),
    'fleet init'({ name, dir: given }, { cwd }) {
      const dir = resolve(cwd, given);
      addManifest(ctx, name, dir);
      return `Created ${dir}. ${findRepository(dir) ? 'Commit it, and deploy' : 'Deploy'} it with: claw deploy ${quote(given)}`;
    },
  };
}

function addManifest(ctx: Ctx, name: string, dir: string): void {
  const has = (file: string): boolean => existsSync(join(dir, file));
  if (has(MANIFEST)) throw new Error(`${dir} has a ${MANIFEST} already.`);
  if (!IDENTITY_FILES.every(has))
    throw new Error(
      `${dir} needs a SOUL.md and an IDENTITY.md. \`claw agent new NAME --source DIR\` starts from nothing.`,
    );

  const declared = {
    agent_id: name,
    display_name: name.charAt(0).toUpperCase() + name.slice(1),
    config_files: [
      ...IDENTITY_FILES.map((src) => ({ src, immutable: true })),
      ...[...OTHER_FILES.filter(has), CRONS].map((src) => ({ src })),
    ],
    scripts: [PROBE],
    secrets: [],
    state_files: [],
    crons: [],
    smoke_test: { script: PROBE, max_wait_s: 60 },
  };
  cpSync(join(ctx.packageDir, 'templates'), dir, { recursive: true, force: false });
  writeFileSync(join(dir, MANIFEST), `${JSON.stringify(declared, undefined, 2)}\n`);
  writeFileSync(join(dir, CRONS), renderCronsPage(readDeclaration(ctx, dir)));
}
