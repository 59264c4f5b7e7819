import type { CliRun } from '@claw/core';
import { plural } from '@claw/core/lib';
import { openBrowser } from '@claw/core/lib/system';
import { LINK_TERMS } from './sessions.ts';
import type { Links } from './web.ts';

/** `claw web`, in the user's own process. */
export async function webCommand(
  run: CliRun<{ print?: boolean; signOut?: boolean }>,
): Promise<number | void> {
  if (run.options.signOut)
    return run.print(`Signed out ${plural(await run.call('web.signOut'), 'browser')}.`);
  const failure = await run.claw('gateway', 'start');
  if (failure) return failure;

  const { local, remote } = await run.call<Links>('web.link');
  if (!run.options.print && (await openBrowser(local)))
    return run.print(`Opening your browser. If nothing opens, use this link. ${LINK_TERMS}\n${local}`);
  const elsewhere = remote ? '' : ' From another machine it needs a tunnel: see docs/web.md.';
  run.print(`Open this link. ${LINK_TERMS}${elsewhere}\n${remote ?? local}`);
}
