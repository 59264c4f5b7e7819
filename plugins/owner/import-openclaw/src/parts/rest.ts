import { join } from 'node:path';
import type { ImportPlan } from '../plan.ts';
import { namesIn } from '../source/files.ts';
import { isPlaceholder, isSecretName } from '../source/vault.ts';
import type { Target } from '../target.ts';

/** Sections that are imported, or that only OpenClaw's own upkeep reads. */
const KNOWN = `agents models auth channels bindings accessGroups commands cron skills mcp env secrets session
  $schema meta wizard update telemetry discovery logging diagnostics`;

const SECTIONS: Record<string, string> = {
  gateway: 'claw has its own port and token. See `claw gateway token`.',
  tools: "claw's sandbox and grants take their place, so rules that allow or deny tools no longer hold.",
  hooks: "webhooks are set up under `hooks` in claw's config, and OpenClaw's own hooks do not run.",
  plugins: "OpenClaw's plugins do not run in claw. See `claw plugin search`.",
};

const FOLDERS: Record<string, string> = {
  media: 'attachments stay where they are, and the history has only their text.',
  extensions: SECTIONS.plugins!,
  hooks: "OpenClaw's own hooks do not run in claw.",
  browser: 'log in to sites again.',
  devices: 'claw pairs no devices.',
  sandboxes: "they are copies that OpenClaw's sandbox worked in.",
};

/** The keys that nothing has claimed yet, and all that has no counterpart. */
export function planRest(plan: ImportPlan, target: Target): void {
  const { dir, config, vault, agents } = plan.source;

  const variables = Object.entries({ ...vault.stored(), ...vault.variables }).filter(
    ([name, value]) => value && !name.startsWith('OPENCLAW_'),
  );
  // A variable that a setting refers to goes with that setting.
  const settings = JSON.stringify({ ...config, env: undefined });
  for (const [name, value] of variables) {
    if (target.keeps(name) || isPlaceholder(value)) continue;
    if (isSecretName(name)) target.secret(name, vault.expand(value!));
    else if (!settings.includes(name))
      plan.leave(
        `The variable ${name}`,
        'commands get none. For a skill that needs it, use `claw secret set`.',
      );
  }

  const explained = Object.entries(SECTIONS).filter(([key]) => key in config);
  for (const [key, why] of explained) plan.leave(`The ${key} settings`, why);
  plan.leaveRest('openclaw.json', config, `${KNOWN} ${Object.keys(SECTIONS).join(' ')}`);
  plan.leaveRest('session', config.session, 'mainKey dmScope');
  plan.leaveRest('commands', config.commands, 'ownerAllowFrom native nativeSkills restart ownerDisplay');
  plan.leaveRest('skills', config.skills, 'entries load install');
  plan.leaveRest('cron', config.cron, 'enabled store');

  for (const [name, why] of Object.entries(FOLDERS))
    if (namesIn(join(dir, name)).length > 0) plan.leave(join(dir, name), why);
  for (const id of namesIn(join(dir, 'agents')).filter(
    (each) => !each.startsWith('.') && !agents.some((agent) => agent.id === each),
  ))
    plan.leave(join(dir, 'agents', id), "OpenClaw's config no longer has this agent.");
}
