// Rows, folders and config.yaml cannot change as one, so a file names the rename that is under way.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '@claw/core';
import { readText, replaceFile } from '@claw/core/lib';
import type { AgentRename } from './contract.ts';

export type Names = Pick<AgentRename, 'from' | 'to' | 'isRemoval'>;
type DataOwner = Pick<Context, 'dataDir'>;

export function readUnfinished(ctx: DataOwner): Names | undefined {
  const text = readText(markerFile(ctx));
  return text === undefined ? undefined : JSON.parse(text);
}

export function saveUnfinished(ctx: DataOwner, names: Names | undefined): void {
  if (names) replaceFile(markerFile(ctx), JSON.stringify(names));
  else rmSync(markerFile(ctx), { force: true });
}

export function commandFor({ from, to, isRemoval }: Names): string {
  return isRemoval ? `claw agent remove ${from}` : `claw agent rename ${from} ${to}`;
}

function markerFile(ctx: DataOwner): string {
  return join(ctx.dataDir(), 'renaming.v1.json');
}
