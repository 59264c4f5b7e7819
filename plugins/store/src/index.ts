import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '@claw/core';
import { DISK_FULL, isDamage, isDiskFull, messageOf, readText } from '@claw/core/lib';
import type manifest from './manifest.ts';
import { relocate } from './relocate.ts';
import { SqliteStore } from './store.ts';

export default function start(ctx: Context<typeof manifest>): void {
  const { home, role } = ctx.use('host');
  if (role === 'terminal') throw new Error('only the process that holds the home may open the store');

  mkdirSync(join(home, 'state'), { recursive: true, mode: 0o700 });
  const store = open(join(home, 'state/claw.sqlite'), readText(join(home, 'state/restored')));
  ctx.defer(() => store.close());
  store.onChange('home', home, (before) => before && relocate(store, before, home));
  ctx.provide('store', store);
}

function open(file: string, restoredAt: string | undefined): SqliteStore {
  try {
    return new SqliteStore(file, restoredAt);
  } catch (error) {
    if (isDiskFull(error)) throw new Error(DISK_FULL, { cause: error });
    const fix = isDamage(error) ? '. Restore a backup, or move it away to start with no history' : '';
    throw new Error(`${file}: ${messageOf(error)}${fix}`, { cause: error });
  }
}
