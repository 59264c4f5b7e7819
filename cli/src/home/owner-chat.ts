// A gateway whose database cannot be used knows nobody. So the owner's chat is also kept outside the database, for
// the one message that says so.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Address } from '@claw/core';
import type { Kernel } from '@claw/core/kernel';
import { briefly, readText, replaceFile } from '@claw/core/lib';
import { boot, commandRole } from '../boot.ts';
import type { Paths } from '../paths.ts';
import { Profile } from '../profile.ts';

const FORMAT = 1;
const SEND_MS = 10_000;
const ID = 'cannot-start';
const TEXT =
  '⚠️ I cannot start, so I will not answer for now. Run `claw doctor` on my machine: it says what is wrong, and how to put it right.';

/** Returns what brings the record up to date. */
export function ownerChatKeeper(paths: Paths, kernel: Kernel): () => Promise<void> {
  let kept = readText(fileIn(paths));
  return async () => {
    const to = (await kernel.find('outbox').catch(() => undefined))?.ownerChat();
    const record = to && JSON.stringify({ format: FORMAT, to });
    if (record === kept) return;
    if (record) replaceFile(fileIn(paths), record);
    else rmSync(fileIn(paths), { force: true });
    kept = record;
  };
}

/** Sends it through plugins that have an empty, passing store. They only send, so no message is taken in. */
export async function tellOwnerItCannotStart({ paths, values }: Profile): Promise<void> {
  const { format, to } = JSON.parse(readText(fileIn(paths)) ?? '{}') as { format?: number; to: Address };
  if (format !== FORMAT) return;
  const home = mkdtempSync(join(tmpdir(), 'claw-'));
  const kernel = boot(new Profile({ ...paths, home }, values), commandRole('command'), {
    recordsFailures: false,
  });
  try {
    await briefly(SEND_MS, async () => {
      const outbox = (await kernel.find('outbox'))!;
      await (await kernel.find('chat'))!.connect(to.channel);
      outbox.post({ id: `${ID}:${Date.now()}`, turn: ID, to, text: TEXT });
      await outbox.flush();
      // A service manager starts the gateway over and over, and the owner is told once.
      if (outbox.deliveries(ID)[0]?.status !== 'pending') rmSync(fileIn(paths), { force: true });
    });
  } finally {
    await kernel.stop();
    rmSync(home, { recursive: true, force: true });
  }
}

function fileIn({ state }: Paths): string {
  return join(state, 'owner-chat.json');
}
