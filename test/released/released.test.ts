// The fixture was made by the released claw, in `make/`. A change that fails here breaks what users have stored.
import { expect, test } from 'vitest';
import { needsSandbox } from '../support/sandbox.ts';
import { openReleased } from './open.ts';
import * as packages from './packages.ts';
import * as talk from './talk.ts';
import * as unattended from './unattended.ts';

needsSandbox();

const WITH_GATEWAY = [
  talk.ownerIsKnown,
  talk.othersAreKeptApart,
  unattended.jobsRun,
  unattended.watchesFire,
  unattended.hooksAndHeartbeatRun,
  talk.memoryIsFoundAndGrows,
  talk.grantsHold,
  talk.goalGoesOn,
  talk.subagentsGoOn,
  packages.skillsWork,
  packages.toolAndChannelPluginsWork,
  unattended.fleetWorks,
];
const WITHOUT_GATEWAY = [packages.registryServes, packages.memoryPluginWorks];

test.for(['upgraded', 'restored'] as const)(
  'a home of the released claw goes on working once it is %s',
  { timeout: 240_000 },
  async (how) => {
    const claw = await openReleased(how);
    const gateway = await claw.home.gateway();
    // One step that fails does not hide how the others fare.
    const use = (step) =>
      step(claw, gateway.url).catch((error) =>
        expect.soft(String(error.stack ?? error), step.name).toBeUndefined(),
      );

    for (const step of WITH_GATEWAY) await use(step);
    expect(claw.chat.heard() + claw.ann.texts.join('\n')).not.toMatch(/\/approve|⚠️/);
    await use(talk.grantsHaveNotWidened);
    gateway.process.kill('SIGTERM');
    await gateway.done;
    for (const step of WITHOUT_GATEWAY) await use(step);
  },
);
